"""Numbering words, so that everything after this step works on small integers. Spellings stay in memory."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import VECTOR_BYTES, prefetch
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.index import LOOKAHEAD, KeyIndex, grown
from voxfit_models.vocabulary.lists import NO_LISTS, WordLists
from voxfit_models.vocabulary.normalise import Normaliser
from voxfit_models.vocabulary.rewriting import Rewriter
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.tokens import Tokens

SPARE_TOKENS = 1 << 20
"""Tokens remembered beyond three a word. Identifiers and addresses never repeat, and must not fill the memory."""

_NO_WORD = -1
# What a token means: a word's number, or one of these, or `_RUNS - p` for the run of several at `_runs[p]`.
_DROPPED, _RUNS = -1, -2
_WHITE_SPACE = _RUNS  # the run at place 0, which is empty


class Words(NamedTuple):
    """Every occurrence of a word in some events, in the order in which they were typed."""

    numbers: np.ndarray
    rows: np.ndarray
    """Each word's event. The next three have an entry for each event."""
    cookies: np.ndarray
    """A quick hash."""
    dropped: np.ndarray
    """How many tokens gave no word."""
    weights: np.ndarray | None
    lexicon_size: int
    """Above every number here."""

    @property
    def dropped_tokens(self) -> int:
        return int(self.dropped.sum() if self.weights is None else self.dropped @ self.weights)

    def of_run(self, start: int, end: int) -> "Words":
        """Those of the events from `start` up to `end`. A part is a copy, so it keeps no other event in memory."""
        if end - start == len(self.cookies):
            return self
        words, events = slice(*self.rows.searchsorted(np.array([start, end], self.rows.dtype))), slice(start, end)
        weights = None if self.weights is None else self.weights[events].copy()
        numbers, rows = self.numbers[words].copy(), self.rows[words] - start
        return Words(
            numbers, rows, self.cookies[events].copy(), self.dropped[events].copy(), weights, self.lexicon_size
        )


@dataclass(frozen=True)
class Spellings:
    """Words by number, one after another in one buffer."""

    letters: np.ndarray
    bounds: np.ndarray

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def all(self) -> Texts:
        return Texts(self.letters, self.bounds[:-1], self.bounds[1:])

    def of(self, numbers: np.ndarray) -> Texts:
        return Texts(self.letters, self.bounds[numbers], self.bounds[numbers + 1])


class Lexicon:
    """Numbers words in order of arrival, and remembers what each token means.

    One table of spellings serves tokens and words, since most tokens are spelled as their word is.
    """

    def __init__(self, rules: Rules, secret: Secret, lists: WordLists = NO_LISTS) -> None:
        self._normalise, self._secret = Normaliser(rules, lists), secret
        self._letters, self._bounds, self._size = np.zeros(VECTOR_BYTES, np.uint8), np.zeros(1, np.int64), 0
        self._forget_tokens()
        rewrites = {
            tuple(self.number(Texts.of(typed)).tolist()): self.number(Texts.of(said)).tolist()
            for typed, said in self._normalise.word_rewrites.items()
        }
        self._rewrite = Rewriter(rewrites) if rewrites else None

    def __len__(self) -> int:
        return self._size

    @property
    def words(self) -> Spellings:
        return Spellings(self._letters[: self._bounds[len(self)] + VECTOR_BYTES], self._bounds[: len(self) + 1])

    def spellings(self, numbers: np.ndarray) -> Texts:
        return self.words.of(numbers)

    def number(self, words: Texts) -> np.ndarray:
        """Words that are new get the next numbers."""
        known = len(self._table)
        entries, firsts = self._table.add(self._secret.quick_hashes(words))
        self._make_room(known)
        numbers, new = _number_words(entries, self._numbers, len(self))
        self._keep_spellings(words.take(new))
        if len(firsts):  # typed as a token, a word may mean something else, as one that is rewritten does
            self._learn(words.take(firsts), known)
        return numbers

    def read(self, tokens: Tokens) -> Words:
        if len(self._table) > 3 * len(self) + SPARE_TOKENS:
            self._forget_tokens()
        known = len(self._table)
        token_numbers, firsts = self._table.add(tokens.hashes)
        if len(firsts):
            self._make_room(known)
            data, starts, ends = tokens.texts.take(firsts)
            self._learn(Texts(data, starts.astype(np.int64), ends.astype(np.int64)), known)
        room, found = -1, len(token_numbers) * 9 // 8  # some tokens are several words
        while found > room:
            room, dropped = found, np.zeros(len(tokens.cookies), np.int32)
            numbers, rows = np.empty((2, room + 1), np.int32)
            found = _translate(token_numbers, tokens.rows, self._meanings, self._runs, numbers, rows, dropped)
        numbers, rows = numbers[:found], rows[:found]
        if self._rewrite:
            numbers, rows = self._rewrite(numbers, rows)
        return Words(numbers, rows, tokens.cookies, dropped, tokens.weights, len(self))

    def _forget_tokens(self) -> None:
        """Keep only the words' own spellings."""
        words, self._table = self.words.all, KeyIndex()
        self._table.add(self._secret.quick_hashes(words))
        # For each entry of the table: the word that is spelled so, and what it means as a token.
        self._numbers, self._meanings = np.arange(len(self), dtype=np.int32), np.full(len(self), _WHITE_SPACE, np.int32)
        self._runs, self._runs_size = np.zeros(1, np.int32), 1  # each run is its length, and then its words
        if len(self):
            self._learn(words, 0)

    def _make_room(self, first_new: int) -> None:
        size = len(self._table)
        self._numbers, self._meanings = grown(self._numbers, size), grown(self._meanings, size)
        self._numbers[first_new:size], self._meanings[first_new:size] = _NO_WORD, _WHITE_SPACE

    def _learn(self, tokens: Texts, first_entry: int) -> None:
        words, owners = self._normalise(tokens)
        is_word, numbers = words.ends > words.starts, np.full(len(owners), _DROPPED, np.int32)
        numbers[is_word] = self.number(words.take(is_word))
        self._runs = grown(self._runs, self._runs_size + 2 * len(numbers))
        self._runs_size = _define(numbers, owners, self._meanings[first_entry:], self._runs, self._runs_size)

    def _keep_spellings(self, words: Texts) -> None:
        known, letters, used = len(self), words.joined(b""), int(self._bounds[len(self)])
        self._size += len(words.starts)
        self._letters = grown(self._letters, used + len(letters) + VECTOR_BYTES)
        self._letters[used : used + len(letters)] = letters
        self._bounds = grown(self._bounds, len(self) + 1)
        self._bounds[known + 1 : len(self) + 1] = used + (words.ends - words.starts).cumsum()


@kernel
def _number_words(entries: np.ndarray, table_numbers: np.ndarray, known: int) -> tuple[np.ndarray, np.ndarray]:
    """The word that each entry spells, and the places where new words first stand."""
    numbers, firsts, new = np.empty(len(entries), np.int32), np.empty(len(entries), np.int32), 0
    for i in range(len(entries)):
        if table_numbers[entries[i]] == _NO_WORD:
            table_numbers[entries[i]], firsts[new] = known + new, i
            new += 1
        numbers[i] = table_numbers[entries[i]]
    return numbers, firsts[:new]


@kernel
def _define(numbers: np.ndarray, owners: np.ndarray, meanings: np.ndarray, runs: np.ndarray, size: int) -> int:
    end = 0
    while end < len(owners):
        start, token = end, owners[end]
        while end < len(owners) and owners[end] == token:
            end += 1
        if end - start == 1:
            meanings[token] = numbers[start]
            continue
        meanings[token], runs[size] = _RUNS - size, end - start
        for i in range(start, end):
            size += 1
            runs[size] = numbers[i]
        size += 1
    return size


@kernel
def _translate(
    tokens: np.ndarray,
    token_rows: np.ndarray,
    meanings: np.ndarray,
    runs: np.ndarray,
    numbers: np.ndarray,
    rows: np.ndarray,
    dropped: np.ndarray,
) -> int:
    """Returns how many words there are, even if `numbers` and `rows` were too short for them."""
    found, spare = 0, np.uint64(len(numbers) - 1)
    for i in range(len(tokens)):
        prefetch(meanings, tokens[np.uint64(min(i + LOOKAHEAD, len(tokens) - 1))])
        meaning, row = meanings[np.uint32(tokens[i])], np.uint32(token_rows[i])
        if meaning >= _DROPPED:
            to = min(np.uint64(found), spare)
            numbers[to], rows[to] = meaning, row
            found += meaning != _DROPPED
            dropped[row] += meaning == _DROPPED
            continue
        run = _RUNS - meaning
        for place in range(run + 1, run + 1 + runs[run]):
            to = min(np.uint64(found), spare)
            numbers[to], rows[to] = runs[place], row
            found += runs[place] != _DROPPED
            dropped[row] += runs[place] == _DROPPED
    return found
