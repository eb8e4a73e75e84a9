"""Day by day, the words and phrases that pass the privacy floor.

A phrase can pass only if its two shorter parts do, so one length is counted after another. Most of those candidates
are still rare. A small table of upper bounds rules them out, and only the rest are numbered and counted like words.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxfit_models.language.phrases import PhraseCounts
from voxfit_models.language.queries import Queries, Speller
from voxfit_models.language.trie import ABSENT, END, MARKS, START, Trie
from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import prefetch
from voxfit_models.progress import Progress
from voxfit_models.vocabulary.daily_counts import DailyCounter, DayCounts
from voxfit_models.vocabulary.history import History
from voxfit_models.vocabulary.index import LOOKAHEAD, KeyIndex
from voxfit_models.vocabulary.lexicon import Words

WORDS_PER_BOUND = 4
"""So few share a place in the table that their sum seldom reaches the floor."""
HIGHEST_BOUND = 255
_ODD_NUMBER, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class Floor(NamedTuple):
    """What a word or phrase needs in a window."""

    uses: int
    cookies: int


class _Level(NamedTuple):
    """The daily counts of one length, and for each n-gram of the trie its number among them."""

    history: History
    numbers: np.ndarray


@dataclass(frozen=True, eq=False)
class DailyPhrases:
    """The words and phrases that pass the floor over all of the days."""

    words: list[str]
    trie: Trie
    floor: Floor
    queries: Mapping[int, float]
    """By day."""
    levels: list[_Level]

    def up_to(self, last: int, half_weight_days: float | None = None) -> PhraseCounts:
        """Those that pass it without the later days. A day that is `half_weight_days` older than `last` weighs half."""
        days = np.array([day for day in self.queries if day <= last])
        sizes, weights = (
            np.array([self.queries[day] for day in days]),
            1 / (1 + (last - days) / (half_weight_days or np.inf)),
        )
        weights *= (weights @ sizes) / (weights**2 @ sizes)  # so that counts say how much evidence there is
        counts, passes, tokens = [], [], 0.0
        for history, numbers in self.levels:
            sums, slots = np.zeros(len(history.words)), history.slots[numbers]
            for day, weight in zip(days.tolist(), weights, strict=True):
                if found := history.by_slot.get(day):
                    np.add.at(sums, found.numbers, weight * found.counts)
            counts.append(sums[slots])
            passes.append(history.strengths(days.min(), last)[slots] >= self.floor.uses)
            tokens = tokens or sums.sum()
        counts[0] = np.append([weights @ sizes] * len(MARKS), counts[0])
        passes[0] = np.append([True] * len(MARKS), passes[0])
        return PhraseCounts(self.words, self.trie, counts, tokens - counts[0][len(MARKS) :].sum()).where(passes)


def count_phrases(
    batches: Sequence[Queries],
    word_counts: dict[int, DayCounts],
    is_blocked: np.ndarray,
    spell: Speller,
    floor: Floor,
    order: int,
    progress: Progress,
) -> DailyPhrases:
    """`word_counts` has the same days as the batches, and is emptied to make room.

    It and `is_blocked` go by the numbers of one lexicon.
    """
    history, numbers = _passing(word_counts, len(is_blocked), floor)
    word_counts.clear()
    numbers = numbers[~is_blocked[numbers]]
    # In the order of the alphabet, because the order of arrival would say when a word was first typed.
    spelt = spell(numbers)
    by_spelling = sorted(range(len(spelt)), key=spelt.__getitem__)
    words, levels = [*MARKS, *sorted(spelt)], [_Level(history, numbers[by_spelling])]
    word_places = np.append(np.full(len(is_blocked), ABSENT, np.int32), np.int32(END))  # the last is for BREAK
    word_places[levels[0].numbers] = np.arange(len(MARKS), len(words))
    keys, places = [np.arange(len(words))], [word_places[batch.text] for batch in batches]
    for level in range(1, order):
        progress("Counting phrases", level - 1, order - 1)
        found, counted = _count_longer(batches, places, word_places, len(words), START if level == 1 else ABSENT, floor)
        keys.append(found)
        levels.append(counted)
    queries: dict[int, float] = {}
    for batch in batches:
        queries[batch.day] = queries.get(batch.day, 0) + float(batch.times.sum())
    return DailyPhrases(words, Trie(keys), floor, queries, levels)


def _passing(days: Mapping[int, DayCounts], size: int, floor: Floor) -> tuple[History, np.ndarray]:
    history = History(days, size, floor.cookies, floor.uses)
    return history, history.words[history.strengths(min(days, default=0), max(days, default=0)) >= floor.uses]


def _count_longer(
    batches: Sequence[Queries], places: list[np.ndarray], word_places: np.ndarray, size: int, opening: int, floor: Floor
) -> tuple[np.ndarray, _Level]:
    """`places` has the place of the n-gram that ends at each word, and gets that of the longer one.

    `opening` is the history of a query's first word.
    """

    def candidates(batch: Queries, ending: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _candidates(batch.text, ending, word_places, size, opening)

    bounds = np.zeros(1 << (sum(map(len, places)) // WORDS_PER_BOUND).bit_length(), np.uint8)
    for batch, ending in zip(batches, places, strict=True):
        keys, _, rows = candidates(batch, ending)
        _add_to_bounds(keys, rows, np.minimum(batch.times, HIGHEST_BOUND).astype(np.int64), bounds)
    index, counter, new_keys = KeyIndex(), DailyCounter(floor.cookies), []
    for batch, ending in zip(batches, places, strict=True):
        keys, ends, rows = candidates(batch, ending)
        hashes = _keep_likely(keys, ends, rows, bounds, min(floor.uses, HIGHEST_BOUND))
        numbers, firsts = index.add(hashes)
        new_keys.append(keys[firsts])
        cookies, dropped = batch.cookies.astype(np.uint64), np.zeros(len(batch.cookies), np.int32)
        counter.add(batch.day, Words(numbers, rows[: len(hashes)], cookies, dropped, batch.weights, len(index)))
        ending[:] = ABSENT
        ending[ends[: len(hashes)]] = numbers
    history, passing = _passing(counter.finish(), len(index), floor)
    all_keys = np.concatenate(new_keys)
    passing = passing[all_keys[passing].argsort()]
    renumbered = np.full(len(index) + 1, ABSENT, np.int32)
    renumbered[passing] = np.arange(len(passing))
    for ending in places:
        ending[:] = renumbered.take(ending)
    return all_keys[passing], _Level(history, passing)


@kernel
def _candidates(
    text: np.ndarray, places: np.ndarray, word_places: np.ndarray, size: int, opening: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each one's key in the trie, where it ends, and its query."""
    keys, ends, rows = (
        np.empty(len(text) + 1, np.int64),
        np.empty(len(text) + 1, np.int32),
        np.empty(len(text) + 1, np.int32),
    )
    found, row, history = 0, 0, opening
    for i in range(len(text)):
        is_whole = (history != ABSENT) & (places[i] != ABSENT)
        keys[found], ends[found], rows[found] = history * size, i, row
        found += is_whole
        row += text[i] < 0
        history = opening if text[i] < 0 else places[i]
    for i in range(found):
        keys[i] += places[ends[i]] if opening == START else word_places[text[ends[i]]]
    return keys[:found], ends[:found], rows[:found]


@inlined
def _hashed(key: int) -> np.uint64:
    """No two keys get the same hash."""
    product = np.uint64(key) * _ODD_NUMBER
    return product ^ (product >> _HALF)


@kernel
def _add_to_bounds(keys: np.ndarray, rows: np.ndarray, times: np.ndarray, bounds: np.ndarray) -> None:
    mask = np.uint64(len(bounds) - 1)
    for i in range(len(keys)):
        prefetch(bounds, _hashed(keys[min(i + LOOKAHEAD, len(keys) - 1)]) & mask)
        place = _hashed(keys[i]) & mask
        bounds[place] = min(bounds[place] + times[rows[i]], HIGHEST_BOUND)


@kernel
def _keep_likely(keys: np.ndarray, ends: np.ndarray, rows: np.ndarray, bounds: np.ndarray, least: int) -> np.ndarray:
    """Moves the candidates whose bound reaches `least` to the front of the three arrays, and returns their hashes."""
    hashes, kept, mask = np.empty(len(keys), np.uint64), 0, np.uint64(len(bounds) - 1)
    for i in range(len(keys)):
        prefetch(bounds, _hashed(keys[min(i + LOOKAHEAD, len(keys) - 1)]) & mask)
        hashes[kept], keys[kept], ends[kept], rows[kept] = _hashed(keys[i]), keys[i], ends[i], rows[i]
        kept += bounds[hashes[kept] & mask] >= least
    return hashes[:kept]
