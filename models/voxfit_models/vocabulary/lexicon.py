"""Numbering words, so that everything after this step works on small integers. Spellings stay in memory."""

from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import VECTOR_BYTES, prefetch
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.index import LOOKAHEAD, KeyIndex, grown
from voxfit_models.vocabulary.normalise import normalise
from voxfit_models.vocabulary.rules import Normalizer
from voxfit_models.vocabulary.tokens import Tokens

SPARE_TOKENS = 1 << 20
"""Tokens remembered beyond three a word. Identifiers and addresses never repeat, and must not fill the memory."""

_NO_WORD = -1


class Words(NamedTuple):
    """Every occurrence of a word in some events."""

    numbers: np.ndarray
    rows: np.ndarray
    cookies: np.ndarray
    """A quick hash for each event; `rows` point into it."""
    lexicon_size: int
    """Above every number here. The lexicon itself may be growing on another thread."""

    def of_events(self, wanted: np.ndarray) -> "Words":
        if wanted.all():
            return self
        kept = np.flatnonzero(wanted.take(self.rows))
        return self._replace(numbers=self.numbers.take(kept), rows=self.rows.take(kept))


class Lexicon:
    """One table serves tokens and words, since a word's spelling is a token that means that word."""

    def __init__(self, normalizer: Normalizer, secret: Secret) -> None:
        self._normalizer, self._secret = normalizer, secret
        self._letters = np.zeros(VECTOR_BYTES, np.uint8)
        self._bounds, self._size = np.zeros(1, np.int64), 0
        self._forget_tokens()

    def __len__(self) -> int:
        return self._size

    def keys(self) -> np.ndarray:
        """Each word's SipHash key, by number."""
        return self._secret.word_keys(self.spellings(np.arange(len(self))))

    def spellings(self, numbers: np.ndarray) -> Texts:
        return Texts(self._letters, self._bounds[numbers], self._bounds[numbers + 1])

    def read(self, tokens: Tokens) -> Words:
        if len(self._tokens) > 3 * len(self) + SPARE_TOKENS:
            self._forget_tokens()
        known = len(self._tokens)
        token_numbers, firsts = self._tokens.add(tokens.hashes)
        if len(firsts):
            data, starts, ends = tokens.texts.take(firsts)
            self._learn(Texts(data, starts.astype(np.int64), ends.astype(np.int64)), known)
        room = len(token_numbers)
        while True:
            numbers, rows = np.empty((2, room + 1), np.int32)
            found = _translate(token_numbers, tokens.rows, self._meanings, self._phrases, numbers, rows)
            if found <= room:
                return Words(numbers[:found], rows[:found], tokens.cookies, len(self))
            room = found

    def _forget_tokens(self) -> None:
        """Keep only the words' own spellings."""
        self._tokens = KeyIndex()
        self._tokens.add(self._secret.quick_hashes(self.spellings(np.arange(len(self)))))
        # A token means one word (its number), none (-1), or several (-2 - p: at `_phrases[p]`, how many and which).
        self._meanings = np.arange(len(self), dtype=np.int32)
        self._phrases, self._phrases_size = np.zeros(0, np.int32), 0

    def _learn(self, tokens: Texts, first_number: int) -> None:
        words, owners = normalise(tokens, self._normalizer)
        spelled = self._tokens.add(self._secret.quick_hashes(words))[0]
        self._meanings = grown(self._meanings, len(self._tokens))
        self._meanings[first_number : len(self._tokens)] = _NO_WORD
        known = len(self)
        numbers, firsts = _number_words(spelled, self._meanings, known)
        self._size += len(firsts)
        self._keep_spellings(words.take(firsts), known)
        self._phrases = grown(self._phrases, self._phrases_size + 2 * len(numbers))
        self._phrases_size = _define(numbers, owners, self._meanings[first_number:], self._phrases, self._phrases_size)

    def _keep_spellings(self, words: Texts, first_number: int) -> None:
        letters, used = words.joined(b""), int(self._bounds[first_number])
        self._letters = grown(self._letters, used + len(letters) + VECTOR_BYTES)
        self._letters[used : used + len(letters)] = letters
        self._bounds = grown(self._bounds, len(self) + 1)
        self._bounds[first_number + 1 : len(self) + 1] = used + (words.ends - words.starts).cumsum()


@kernel
def _number_words(spelled: np.ndarray, meanings: np.ndarray, known: int) -> tuple[np.ndarray, np.ndarray]:
    """The word that each token spells, and the places where new words first stand."""
    numbers, firsts, new = np.empty(len(spelled), np.int32), np.empty(len(spelled), np.int32), 0
    for i in range(len(spelled)):
        if meanings[spelled[i]] < 0:
            meanings[spelled[i]], firsts[new] = known + new, i
            new += 1
        numbers[i] = meanings[spelled[i]]
    return numbers, firsts[:new]


@kernel
def _define(numbers: np.ndarray, owners: np.ndarray, meanings: np.ndarray, phrases: np.ndarray, size: int) -> int:
    end = 0
    while end < len(owners):
        start, token = end, owners[end]
        while end < len(owners) and owners[end] == token:
            end += 1
        if end - start == 1:
            meanings[token] = numbers[start]
            continue
        meanings[token], phrases[size] = -2 - size, end - start
        for i in range(start, end):
            size += 1
            phrases[size] = numbers[i]
        size += 1
    return size


@kernel
def _translate(
    tokens: np.ndarray,
    token_rows: np.ndarray,
    meanings: np.ndarray,
    phrases: np.ndarray,
    numbers: np.ndarray,
    rows: np.ndarray,
) -> int:
    """Returns how many words there are, even if `numbers` and `rows` were too short for them."""
    found, spare = 0, np.uint64(len(numbers) - 1)
    for i in range(len(tokens)):
        prefetch(meanings, tokens[np.uint64(min(i + LOOKAHEAD, len(tokens) - 1))])
        meaning = meanings[np.uint32(tokens[i])]
        if meaning >= _NO_WORD:
            to = min(np.uint64(found), spare)
            numbers[to], rows[to] = meaning, token_rows[i]
            found += meaning != _NO_WORD
            continue
        phrase = -2 - meaning
        for place in range(phrase + 1, phrase + 1 + phrases[phrase]):
            to = min(np.uint64(found), spare)
            numbers[to], rows[to] = phrases[place], token_rows[i]
            found += 1
    return found
