"""Guess a pronunciation from the spelling, with one n-gram model that reads forwards and one that reads backwards."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from voxfit_models.language.estimation import estimate
from voxfit_models.language.phrases import PhraseCounts
from voxfit_models.language.pronunciation.alignment import Ragged, align
from voxfit_models.language.pronunciation.search import Beam, automaton, backward_cost, search
from voxfit_models.language.pronunciation.vowels import find_vowels
from voxfit_models.language.trie import END, MARKS, START
from voxfit_models.native.compiled import kernel

Phones = tuple[str, ...]

ORDER = 7
MOST_LETTERS = 100
"""Nobody says a longer word."""
SHARE_ALIGNED = 0.95
"""A letter may say as many phones as this share of the entries needs, and at least two. The rest are abbreviations."""
COST_OF_NO_VOWEL = 6.0
"""Nearly every word has one, which n-grams of a few letters cannot know."""
MOST_COST = 700.0
"""A higher one would give a probability of zero."""
THOROUGH, QUICK = Beam(32, 12.0), Beam(6, 8.0)


class LettersToSounds(NamedTuple):
    """A pair is a letter with the phones that it says in some word. Pairs are numbered in the order of letters."""

    alphabet: np.ndarray
    vowel_letters: np.ndarray
    phones: np.ndarray
    first_pairs: np.ndarray
    """For each letter, and one more."""
    sounds: np.ndarray
    """Each pair's phones, filled up with -1."""
    has_vowel: np.ndarray
    forwards: np.ndarray
    backwards: np.ndarray

    @classmethod
    def learn(cls, dictionary: Mapping[str, Sequence[Phones]]) -> Self:
        entries = [(_letters(word), phones) for word, variants in dictionary.items() for phones in variants]
        longest = max(2, int(np.ceil(np.quantile([len(said) / len(word) for word, said in entries], SHARE_ALIGNED))))
        entries = [(word, said) for word, said in entries if len(said) <= longest * len(word) <= longest * MOST_LETTERS]
        alphabet = sorted({letter for word, _ in entries for letter in word})
        phones = sorted({phone for _, said in entries for phone in said})
        letters = Ragged.of([word for word, _ in entries], _numbered(alphabet))
        spoken = Ragged.of([said for _, said in entries], _numbered(phones))
        chosen, runs = align(letters, spoken, longest)
        pairs, text = np.unique(letters.values * len(runs) + chosen, return_inverse=True)
        marks = np.tile([START, END], len(entries))
        text = np.insert(text + len(MARKS), np.repeat(letters.bounds, 2)[1:-1], marks)
        mirrored = np.select([text == START, text == END], [END, START], text)[::-1]
        names = [*MARKS, *map(str, pairs)]
        sounds = runs[np.concatenate([np.zeros(len(MARKS), int), pairs % len(runs)])]
        has_vowel = np.append(find_vowels(spoken), False)[sounds].any(axis=1)
        votes = np.where(has_vowel, 1, -1) * (sounds[:, 0] >= 0)  # on whether a letter is a vowel
        return cls(
            np.array(alphabet),
            np.array(alphabet)[np.bincount(letters.values, votes[text[text >= len(MARKS)]]) > 0],
            np.array(phones),
            len(MARKS) + (pairs // len(runs)).searchsorted(np.arange(len(alphabet) + 1)),
            sounds,
            has_vowel,
            automaton(estimate(PhraseCounts.of_text(names, text, ORDER))),
            automaton(estimate(PhraseCounts.of_text(names, mirrored, ORDER))),
        )

    def can_be_read(self, word: str) -> bool:
        """Whether it has a vowel letter."""
        return not set(self.vowel_letters.tolist()).isdisjoint(_letters(word))

    def guess(self, words: Sequence[str], most: int, beam: Beam = THOROUGH) -> list[dict[Phones, float]]:
        """For each word, its likeliest pronunciations, each with the probability that a word is so spelt and said.

        A word with a foreign letter has none.
        """
        numbers = _numbered(self.alphabet.tolist())
        letters = Ragged.of([_readable(word, numbers) for word in words], numbers)
        said = np.empty(most * self.sounds.shape[1] * len(letters.values), np.int32)
        ends, chances = np.zeros((len(words), most), np.int64), np.zeros((len(words), most))
        _guess(
            self.forwards,
            self.backwards,
            self.first_pairs,
            self.sounds,
            self.has_vowel,
            *letters,
            beam,
            said,
            ends,
            chances,
        )
        phones = self.phones.astype(object)[said[: ends.max(initial=0)]].tolist()
        guesses: list[dict[Phones, float]] = [{} for _ in words]
        start = 0
        for place, (end, chance) in enumerate(zip(ends.ravel().tolist(), chances.ravel().tolist(), strict=True)):
            if end > start:
                guesses[place // most][tuple(phones[start:end])] = chance
                start = end
        return guesses


def _letters(word: str) -> str:
    """An accent is a letter of its own, and a Korean syllable is its parts."""
    return unicodedata.normalize("NFD", word)


def _readable(word: str, alphabet: Mapping[str, int]) -> str:
    """Without the accents and apostrophes that the dictionary never has. Empty if anything else is unknown."""
    letters = "".join(letter for letter in _letters(word) if letter in alphabet or letter.isalnum())
    return letters if len(letters) <= MOST_LETTERS and alphabet.keys() >= set(letters) else ""


def _numbered(symbols: Sequence[str]) -> dict[str, int]:
    return {symbol: number for number, symbol in enumerate(symbols)}


@kernel
def _guess(
    forwards: np.ndarray,
    backwards: np.ndarray,
    first_pairs: np.ndarray,
    sounds: np.ndarray,
    has_vowel: np.ndarray,
    letters: np.ndarray,
    bounds: np.ndarray,
    beam: Beam,
    said: np.ndarray,
    ends: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Writes the phones of all guesses one after another, and where each guess ends."""
    size = 0
    for word in range(len(bounds) - 1):
        paths, costs = search(forwards, first_pairs, letters[bounds[word] : bounds[word + 1]], beam)
        for path in range(len(paths)):
            costs[path] = (costs[path] + backward_cost(backwards, paths[path])) / 2
            vowels = 0
            for pair in paths[path]:
                vowels += has_vowel[pair]
            costs[path] += 0 if vowels else COST_OF_NO_VOWEL
        phones, lengths, shares = _pooled(paths, costs, sounds)
        for variant in range(ends.shape[1]):
            best = 0
            for path in range(len(paths)):
                best = path if shares[path] > shares[best] else best
            if shares[best] == 0:
                break
            for i in range(lengths[best]):
                said[size + i] = phones[best, i]
            size += lengths[best]
            ends[word, variant], chances[word, variant], shares[best] = size, shares[best], 0


@kernel
def _pooled(paths: np.ndarray, costs: np.ndarray, sounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each path's phones, their number, and its probability. Of the paths that sound alike, the first gets it all."""
    phones = np.empty((len(paths), paths.shape[1] * sounds.shape[1]), np.int32)
    lengths, shares = np.zeros(len(paths), np.int64), np.zeros(len(paths))
    for path in range(len(paths)):
        for pair in paths[path]:
            for phone in sounds[pair]:
                if phone >= 0:
                    phones[path, lengths[path]] = phone
                    lengths[path] += 1
        for first in range(path + 1):
            same = 0
            while same < lengths[path] == lengths[first] and phones[first, same] == phones[path, same]:
                same += 1
            if same and same == lengths[path]:
                shares[first] += np.exp(-min(costs[path], MOST_COST))
                break
    return phones, lengths, shares
