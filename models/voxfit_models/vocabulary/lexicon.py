"""Numbering words, so that everything after this step works on small integers. Spellings stay in memory."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxfit_models.native.instructions import VECTOR_BYTES
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.index import grown
from voxfit_models.vocabulary.lists import NO_LISTS, WordLists
from voxfit_models.vocabulary.meanings import COPIED_AT_ONCE, Runs
from voxfit_models.vocabulary.normalise import Normaliser
from voxfit_models.vocabulary.rewriting import Rewriter
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.slots import empty_slots, enlarged, room_in
from voxfit_models.vocabulary.spelling_table import (
    ENTRIES,
    TOKENS_A_TURN,
    WAITING,
    WORDS,
    Table,
    look_up,
    number_words,
    set_meanings,
)
from voxfit_models.vocabulary.tokens import Tokens

SPARE_TOKENS = 1 << 20
"""Tokens remembered beyond three a word. Identifiers and addresses never repeat, and must not fill the memory."""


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

    def of_run(self, start: int, end: int) -> Words:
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
    """Numbers words in order of arrival, and remembers what each token means."""

    def __init__(self, rules: Rules, secret: Secret, lists: WordLists = NO_LISTS) -> None:
        self._normalise, self._secret = Normaliser(rules, lists), secret
        self._start_anew()
        rewrites = {
            tuple(self._number(Texts.of(typed)).tolist()): self._number(Texts.of(said)).tolist()
            for typed, said in self._normalise.word_rewrites.items()
        }
        self._rewrite = Rewriter(rewrites) if rewrites else None

    def __len__(self) -> int:
        return int(self._table.sizes[WORDS])

    @property
    def words(self) -> Spellings:
        letters, bounds = self._table.letters, self._table.bounds
        return Spellings(letters[: bounds[len(self)] + VECTOR_BYTES], bounds[: len(self) + 1])

    def spellings(self, numbers: np.ndarray) -> Texts:
        return self.words.of(numbers)

    def read(self, tokens: Tokens) -> Words:
        if self._table.sizes[ENTRIES] > 3 * len(self) + SPARE_TOKENS:
            words = self.words.all
            self._start_anew()
            self._number(words)
        meanings, waiting = self._look_up(tokens)
        awaited = self._learn(waiting) if len(waiting.starts) else meanings[:0]
        numbers, rows, dropped = self._runs.translate(meanings, tokens.rows, len(tokens.cookies), awaited)
        if self._rewrite:
            numbers, rows = self._rewrite(numbers, rows)
        return Words(numbers, rows, tokens.cookies, dropped, tokens.weights, len(self))

    def _start_anew(self) -> None:
        letters, bounds = np.zeros(VECTOR_BYTES, np.uint8), np.zeros(1, np.int64)
        self._table = Table(empty_slots(), letters, bounds, np.zeros(3, np.int64), self._secret.quick)
        self._runs = Runs()

    def _look_up(self, tokens: Tokens) -> tuple[np.ndarray, Texts]:
        """Their meanings, and those of them that wait for the normaliser."""
        (meanings, waiting), done = np.empty((2, len(tokens.rows) + COPIED_AT_ONCE), np.int32)[:, :-COPIED_AT_ONCE], 0
        self._make_room(len(meanings), len(tokens.letters))
        self._table.sizes[WAITING] = 0
        while done < len(meanings):
            self._make_slots(TOKENS_A_TURN)
            done = look_up(
                self._table, room_in(self._table.slots), tokens.letters, tokens.bounds, done, meanings, waiting
            )
        return meanings, tokens.texts(waiting[: self._table.sizes[WAITING]])

    def _learn(self, tokens: Texts) -> np.ndarray:
        words, owners = self._normalise(tokens)
        meanings = self._runs.meanings(len(tokens.starts), self._number(words), owners)
        set_meanings(self._table, self._secret.quick_hashes(tokens), meanings)
        return meanings

    def _number(self, words: Texts) -> np.ndarray:
        """Words that are new get the next numbers."""
        self._make_room(len(words.starts), int(words.ends.sum() - words.starts.sum()))
        self._make_slots(len(words.starts))
        return number_words(self._table, *words)

    def _make_slots(self, entries: int) -> None:
        while self._table.sizes[ENTRIES] + entries > room_in(self._table.slots):
            self._table = self._table._replace(slots=enlarged(self._table.slots))

    def _make_room(self, words: int, letters: int) -> None:
        table, known = self._table, len(self)
        self._table = table._replace(
            letters=grown(table.letters, table.bounds[known] + letters + 2 * VECTOR_BYTES),
            bounds=grown(table.bounds, known + words + 1),
        )
