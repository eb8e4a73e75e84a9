"""The ways to say a word that the dictionary lacks: as it reads, as two known words, or letter by letter."""

from collections.abc import Mapping, Sequence

from voxfit_models.language.pronunciation.letters_to_sounds import THOROUGH, LettersToSounds, Phones
from voxfit_models.language.pronunciation.search import Beam

Entries = Mapping[str, Sequence[Phones]]

LONGEST_INITIALS = 5
SAID_BOTH_WAYS_UP_TO = 4
"""Spelling does not tell whether so short a word is read or spelt out: ea, asap, sql."""
SHARE_OF_INITIALS = 1e-3
"""Of all words, about this share are initials of any one length."""
LETTER_CHANCE = 1 / 26
SHORTEST_PART = 3
COMPOUND_RANK, OTHER_WAY_RANK = 0.5, 0.75
"""The least that each is worth beside the best reading, so that it is among the first variants."""


def guess(
    words: Sequence[str],
    dictionary: Entries,
    model: LettersToSounds,
    most: int,
    least_share: float = 0,
    beam: Beam = THOROUGH,
) -> list[list[Phones]]:
    """For each word up to `most` pronunciations, best first, each at least `least_share` as likely as the best."""
    guesses = []
    for word, readings in zip(words, model.guess(words, most, beam), strict=True):
        best = max(readings.values(), default=0)
        if compound := _as_compound(word, dictionary):
            readings[compound] = max(readings.get(compound, 0), COMPOUND_RANK * best)
        if len(word) <= LONGEST_INITIALS and (spelt := letter_by_letter(word, dictionary)):
            readings = readings if model.can_be_read(word) else {}
            as_word = next((phones for phones in readings if phones != spelt), spelt)
            readings[spelt] = readings.get(spelt, 0) + SHARE_OF_INITIALS * LETTER_CHANCE ** len(word)
            for phones in (spelt, as_word) if len(word) <= SAID_BOTH_WAYS_UP_TO else ():
                readings[phones] = max(readings[phones], OTHER_WAY_RANK * max(readings.values()))
        ranked = sorted(readings, key=readings.__getitem__, reverse=True)[:most]
        guesses.append([phones for phones in ranked if readings[phones] >= least_share * readings[ranked[0]]])
    return guesses


def letter_by_letter(word: str, dictionary: Entries) -> Phones:
    """Empty unless the dictionary names every letter. The CMU dictionary writes the name of a as "a."."""
    names = [dictionary.get(f"{letter}.") or dictionary.get(letter, ())[-1:] for letter in word]
    return tuple(phone for name in names for phone in name[0]) if all(names) else ()


def _as_compound(word: str, dictionary: Entries) -> Phones:
    """From the two known words that are nearest in length."""
    cuts = [
        cut
        for cut in range(SHORTEST_PART, len(word) - SHORTEST_PART + 1)
        if word[:cut] in dictionary and word[cut:] in dictionary
    ]
    cut = min(cuts, key=lambda cut: abs(len(word) - 2 * cut), default=0)
    return dictionary[word[:cut]][0] + dictionary[word[cut:]][0] if cut else ()
