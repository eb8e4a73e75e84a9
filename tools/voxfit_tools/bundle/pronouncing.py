"""Pronunciations for any words: the dictionary's own, or else guesses that are learnt from it."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import msgspec

from voxfit_models.language.pronunciation.guessing import guess
from voxfit_models.language.pronunciation.letters_to_sounds import QUICK, THOROUGH, LettersToSounds, Phones
from voxfit_models.vocabulary.spoken import speak
from voxfit_tools.bundle.cache import cached
from voxfit_tools.recognition.corpora.dictionary import PROBABILITY, Dictionary, read_dictionary
from voxfit_tools.recognition.text import read_lines

LEAST_ENTRIES_CACHED = 5000
"""A smaller dictionary is learnt in an instant."""
LEAST_SHARE = 0.15
"""A recogniser gains nothing from a variant that is less likely than this, beside the best."""


def read_any_dictionary(path: Path) -> Dictionary:
    """With whatever phones it has."""
    symbols = {symbol for line in read_lines(path, errors="replace") for symbol in line.split()[1:]}
    return read_dictionary(path, [symbol for symbol in symbols if not PROBABILITY.fullmatch(symbol)])


def pronounce_words(
    words: Iterable[str],
    dictionary: Dictionary,
    variants: int = 3,
    *,
    own: Dictionary | None = None,
    language: str = "en",
    least_share: float = LEAST_SHARE,
    quickly: bool = False,
) -> Dictionary:
    """In the order given. A word in letters that the dictionary never uses is left out.

    A word of several parts, such as ps3 or wi-fi, is said part by part. Entries in `own` win, but are not learnt from,
    so that changing one does not outdate the cache.
    """
    known = dictionary | own if own else dictionary
    parts = {word: [word] if word in known or word.isalpha() else speak(word, language) for word in words}
    unknown = list(dict.fromkeys(part for part in chain(*parts.values()) if part not in known))
    guessed: Dictionary = {}
    if unknown:
        guesses = guess(unknown, known, _learnt(dictionary), variants, least_share, QUICK if quickly else THOROUGH)
        guessed = dict(zip(unknown, guesses, strict=True))
    said = {}
    for word, its_parts in parts.items():
        choices = [known.get(part) or guessed[part] for part in its_parts]
        if choices and all(choices):
            said[word] = choices[0] if its_parts == [word] else _joined(choices)[:variants]
    return said


def _joined(choices: list[list[Phones]]) -> list[Phones]:
    """Every part's first pronunciation, and then each other one among the firsts."""
    firsts = [variants[0] for variants in choices]
    changed = (
        [*firsts[:at], other, *firsts[at + 1 :]] for at, variants in enumerate(choices) for other in variants[1:]
    )
    return list(dict.fromkeys(tuple(chain(*parts)) for parts in (firsts, *changed)))


def _learnt(dictionary: Dictionary) -> LettersToSounds:
    if len(dictionary) < LEAST_ENTRIES_CACHED:
        return LettersToSounds.learn(dictionary)
    return LettersToSounds(
        *cached("sounds", msgspec.json.encode(dictionary), lambda: LettersToSounds.learn(dictionary))
    )
