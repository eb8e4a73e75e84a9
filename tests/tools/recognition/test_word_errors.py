import random
import tracemalloc

import jiwer
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.scoring.alignment_view import alignment_view
from voxfit_tools.recognition.scoring.bootstrap import estimates
from voxfit_tools.recognition.word_errors import MOST_WORDS_IN_A_LINE, word_errors


def one(reference, hypothesis):
    return word_errors({"u": reference}, {"u": hypothesis})


def fewest_errors_then_most_hits(said, heard):
    row = [(length, 0) for length in range(len(heard) + 1)]
    for word in said:
        above, row = row, [(row[0][0] + 1, 0)]
        for at, other in enumerate(heard):
            across = (above[at][0] + (word != other), above[at][1] - (word == other))
            row.append(min(across, (above[at + 1][0] + 1, above[at + 1][1]), (row[at][0] + 1, row[at][1])))
    return row[-1][0], -row[-1][1]


def garbled(words, rate, chance):
    edits = (lambda word: [], lambda word: [word, "x"], lambda word: [chance.choice(words)])
    return [new for word in words for new in (chance.choice(edits)(word) if chance.random() < rate else [word])]


@pytest.mark.parametrize(
    ("reference", "hypothesis", "wer", "accuracy"),
    [
        ("she is with me", "he is me too", 0.75, 0.5),
        ("book me that flight", "please book that flight okay", 0.75, 0.75),
        ("book me that flight", "me very flight", 0.5, 0.5),
        ("book me that flight", "book that flight", 0.25, 0.75),
        ("book me that flight", "do not book me that flight", 0.5, 1.0),
    ],
)
def test_the_papers_examples(reference, hypothesis, wer, accuracy):
    errors = one(reference, hypothesis)
    assert (errors.wer, errors.accuracy) == (wer, accuracy)


@given(st.lists(st.tuples(st.text("abc", max_size=50), st.text("abcd", max_size=50)), max_size=4))
def test_counts_equal_a_plain_search(pairs):
    errors = word_errors(*({str(at): list(pair[side]) for at, pair in enumerate(pairs)} for side in (0, 1)))
    found = list(zip(errors.utterance_errors.tolist(), errors.counts[:, 0].tolist(), strict=True))
    assert found == [fewest_errors_then_most_hits(*pair) for pair in pairs]
    for name, aligned in errors.mistakes():
        assert tuple("".join(pair[side] or "" for pair in aligned) for side in (0, 1)) == pairs[int(name)]


@pytest.mark.parametrize(("length", "rate", "shift"), [(256, 0.3, 0), (257, 0.1, 40), (512, 1, 0), (600, 0.05, 200)])
def test_long_lines_that_stray_from_the_diagonal(length, rate, shift):
    chance = random.Random(length)
    said = [str(chance.randrange(30)) for _ in range(length)]
    heard = garbled(said[shift:], rate, chance) + ["y"] * shift
    for pair in ((said, heard), (heard, said), (said, []), ([], said), (said, said[:3])):
        errors = one(*pair)
        assert (errors.errors, errors.counts[0, 0]) == fewest_errors_then_most_hits(*pair)


def test_totals_equal_jiwers_and_pool_over_the_corpus():
    chance = random.Random(0)
    said = {str(at): chance.choices("abcdefg", k=chance.randint(1, 25)) for at in range(500)}
    heard = {name: garbled(words, 0.4, chance) for name, words in said.items()}
    theirs = jiwer.process_words(*([" ".join(words) for words in side.values()] for side in (said, heard)))
    ours = word_errors(said, heard)
    assert ours.errors == theirs.substitutions + theirs.deletions + theirs.insertions
    assert ours.wer == pytest.approx(theirs.wer)
    assert ours.summary()["hits"] >= theirs.hits


def test_hours_on_one_line_need_little_memory():
    chance = random.Random(1)
    said = [str(chance.randrange(2000)) for _ in range(20_000)]
    heard = garbled(said, 0.3, chance)
    one(["compiled"], ["first"])
    tracemalloc.start()
    errors = one(said, heard)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert errors.wer == pytest.approx(jiwer.wer(" ".join(said), " ".join(heard)))


def test_a_line_over_the_limit_is_refused():
    with pytest.raises(VoxfitError, match="u has 100,001 words"):
        one(["a"], ["a"] * (MOST_WORDS_IN_A_LINE + 1))


def test_confusions_and_the_view():
    errors = word_errors(
        {"1": ["she", "is", "with", "me"], "2": ["she"]}, {"1": ["he", "is", "me", "too"], "2": ["he"]}
    )
    assert errors.confusions(1) == [("she", "he", 2)]
    assert alignment_view(next(errors.mistakes())[1]).splitlines() == [
        "REF: she is with me ***",
        "HYP: he  is **** me too",
        "     S      D       I",
    ]
    assert alignment_view([("東京", "a"), ("b", "b")], width=9) == "REF: 東京\nHYP: a\n     S\nREF: b\nHYP: b\n"


def test_intervals_match_the_normal_approximation_and_differences_are_paired():
    chance = np.random.default_rng(0)
    errors = chance.binomial(10, 0.2, 400)
    better = np.maximum(errors - (np.arange(400) < 12), 0)
    base, second, same = estimates(np.full(400, 10), np.array([errors, better, errors]))
    reach = 1.96 * errors.std() / 10 / 400**0.5
    assert base.interval == pytest.approx((base.wer - reach, base.wer + reach), abs=0.1 * reach)
    assert second.interval[1] > base.wer and second.differs and second.difference < 0
    assert not same.differs


def test_a_gain_on_one_speaker_of_four_is_not_significant():
    words, errors = np.full(200, 10), np.array([np.full(200, 3), 3 - 2 * (np.arange(200) < 50)])
    assert estimates(words, errors)[1].differs
    assert not estimates(words, errors, np.repeat(list("abcd"), 50).tolist())[1].differs
