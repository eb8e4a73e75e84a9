import numpy as np

from tests.models.mixture.margin.tiny_language import LANGUAGE
from voxfit_models.mixture.margin.pauses import cut_at_pauses

WORDS = ["a", "ab", "aba", "a", "ab"]


def cut(words, *segments):
    phones, lengths = zip(*segments, strict=True)
    states = np.concatenate([np.arange(length) * 2 // length for length in lengths])
    return list(cut_at_pauses(words, np.repeat(phones, lengths), states, LANGUAGE))


def speech(first_pause=20):
    first = [("SIL", 50), ("A", 200), ("SIL", 40), ("B", 200), ("B", 200), ("SIL", first_pause)]
    return [*first, ("A", 200), ("B", 200), ("A", 200), ("A", 100), ("SIL", 100), ("A", 300), ("B", 300)]


def test_cuts_fall_in_the_middle_of_pauses_that_leave_long_pieces():
    assert cut(WORDS, *speech()) == [(700, ["a", "ab"]), (760, ["aba", "a"]), (650, ["ab"])]


def test_ten_quick_words_make_a_piece():
    assert cut(["a"] * 41, *[("A", 20), ("SIL", 10)] * 41) == [(295, ["a"] * 10), (300, ["a"] * 10), (635, ["a"] * 21)]


def test_a_short_pause_is_no_place_to_cut():
    assert cut(WORDS, *speech(4)) == [(1444, WORDS[:4]), (650, ["ab"])]


def test_phones_that_do_not_spell_the_words_stay_whole():
    assert cut(WORDS[::-1], *speech()) == [(2110, WORDS[::-1])]
    assert cut([], ("SIL", 2000)) == [(2000, [])]
