"""Pronouncing dictionaries, in Sphinx's form or as a Kaldi lexicon."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.spelling import canonical
from voxfit_tools.recognition.text import VARIANT, read_lines, some

Dictionary = dict[str, list[tuple[str, ...]]]
"""Each word, case-folded, with its pronunciations."""

PROBABILITY = re.compile(r"\d*\.?\d+(?:[eE][-+]?\d+)?")
"""Kaldi's lexiconp.txt has one before the phones, and its lexiconp_silprob.txt four."""
NOT_UTF8 = "\ufffd"
MOST_GARBLED_SHARE = 0.001
"""The CMU dictionary has one line in Latin-1. Many such lines mean that the whole file is in another encoding."""


def read_dictionary(path: Path, phones: Collection[str]) -> Dictionary:
    """The pronunciations that a model with `phones` can say. Letter case and stress marks need not match."""
    known = {phone.upper() + stress: phone for phone in phones for stress in "012"}
    known |= {phone.upper(): phone for phone in phones}
    known = {spelling.lower(): phone for spelling, phone in known.items()} | known | {phone: phone for phone in phones}
    dictionary: Dictionary = {}
    unusable: dict[int, list[str]] = {}
    garbled = []
    for number, line in enumerate(read_lines(path, errors="replace"), 1):
        if not line or line.startswith((";;", "##")):
            continue
        if NOT_UTF8 in line:
            garbled.append(number)
            continue
        word, *sounds = re.split(r"\s#", line)[0].split() if "#" in line else line.split()
        while sounds and sounds[0] not in known and PROBABILITY.fullmatch(sounds[0]):
            del sounds[0]
        pronunciation = tuple(known.get(sound, "") for sound in sounds)
        if not pronunciation or not all(pronunciation):
            unusable[number] = [sound for sound in sounds if sound not in known]
        elif pronunciation not in (listed := dictionary.setdefault(canonical(VARIANT.sub("", word)), [])):
            listed.append(pronunciation)
    if len(garbled) > max(1, MOST_GARBLED_SHARE * len(dictionary)) or (garbled and not dictionary):
        raise VoxfitError(f"{path} is not UTF-8 text (line {some(map(str, garbled))}). Save it again as UTF-8.")
    if garbled:
        logging.getLogger(__name__).warning(f"{path}: left out line {some(map(str, garbled))}, which is not UTF-8.")
    if unusable or not dictionary:
        strangers = some(sorted({sound for sounds in unusable.values() for sound in sounds}))
        cause = f"phones that the model lacks ({strangers})" if strangers else "no phones after a space or tab"
        if len(unusable) >= len(dictionary):
            raise VoxfitError(f"{path}: most entries have {cause}. Give a `dict` made for this model.")
        logging.getLogger(__name__).warning(f"{path}: left out line {some(map(str, unusable))}, with {cause}.")
    return dictionary


def read_spellings(path: Path) -> set[str]:
    """A dictionary's words, whatever their phones."""
    return {canonical(VARIANT.sub("", line.split()[0])) for line in read_lines(path, errors="replace") if line}


def as_text(pronunciations: Dictionary) -> dict[str, list[str]]:
    return {word: [" ".join(sound) for sound in sounds] for word, sounds in pronunciations.items()}


def write_dictionary(path: Path, dictionary: Mapping[str, Sequence[Sequence[str]]]) -> None:
    lines = (
        f"{word}{f'({variant})' if variant > 1 else ''} {' '.join(phones)}\n"
        for word, pronunciations in dictionary.items()
        for variant, phones in enumerate(pronunciations, 1)
    )
    path.write_text("".join(lines), encoding="utf-8")
