import itertools
import random

import pytest

import voxfit as api

SOUNDS = {"к": "k", "т": "t", "м": "m", "ш": "ʃ", "щ": "ʃ tʃ", "а": "a", "о": "o", "я": "j a", "ь": ""}


def said(word):
    """In this language, м before т is n."""
    return " ".join(" ".join(SOUNDS[letter] for letter in word).replace("m t", "n t").split())


@pytest.fixture
def language(tmp_path):
    syllables = ["".join(parts) for parts in itertools.product("ктмшщ", "аоя", ["", "м", "ть"])]
    rng = random.Random(0)
    words = list(dict.fromkeys("".join(rng.choices(syllables, k=3)) for _ in range(900)))
    (tmp_path / "base.dict").write_text("".join(f"{word} {said(word)}\n" for word in words[50:]), "utf-8")
    return tmp_path / "base.dict", words[:50]


def test_any_alphabet_and_phone_set_is_learnt(language):
    base, new_words = language
    assert [row["phones"] for row in api.pronounce(new_words, base=base).records()] == list(map(said, new_words))


def test_an_entry_wins_over_a_guess_and_foreign_letters_are_named(voxfit, language, tmp_path):
    base, _ = language
    base.write_text(base.read_text("utf-8") + "КОТ a a a\nкот(2) o o\n", "utf-8")
    (tmp_path / "words").write_text("кот\nzebra\n", "utf-8")
    outcome = voxfit("pronounce", tmp_path / "words", "--base", base)
    assert outcome.out == "кот a a a\nкот(2) o o\n" and "left out zebra" in outcome.err


def test_english_initials_compounds_and_digits(voxfit):
    lines = voxfit("pronounce", "WWE", "rocksmith", "ps3", "ea", "café", "--variants", 2).out.splitlines()
    assert {"wwe D AH B AH L Y UW D AH B AH L Y UW IY", "rocksmith R AA K S M IH TH", "ea(2) IY EY"} <= set(lines)
    assert {"ps3 P IY EH S TH R IY", "café K AE F EY"} <= set(lines)


def test_a_missing_file_is_not_pronounced(voxfit):
    outcome = voxfit("pronounce", "words.txt")
    assert (outcome.status, outcome.out) == (1, "") and "words.txt" in outcome.err
