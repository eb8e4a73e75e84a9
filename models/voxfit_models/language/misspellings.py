"""People type arkam, arkham, modernwarfare and modern warfare, but say two things. Find which stands for which."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from voxfit_models.language.phrases import PhraseCounts
from voxfit_models.language.pronunciation.alignment import Ragged
from voxfit_models.language.pronunciation.guessing import Entries
from voxfit_models.language.pronunciation.letters_to_sounds import Phones
from voxfit_models.language.trie import MARKS
from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import bit_count

Respellings = dict[str, tuple[str, ...]]

TIMES_IF_SAME_SOUND, TIMES_IF_NEAR = 3, 8
"""How much commoner the right word must be."""
SHORTEST_SAME_SOUND, SHORTEST_ONE_SLIP, SHORTEST_TWO_SLIPS = 4, 5, 9
"""Short words lie too close to one another, as ipad and ipod do."""
MOST_RIGHT_WORDS = 10_000
"""Only the commonest words are searched for near misses."""
_BLOCK = 64


def find_misspellings(phrases: PhraseCounts, said: Entries, trusted: Collection[str]) -> Respellings:
    """The words that stand for others. All the words must be in `said`, and those in `trusted` are spelt right."""
    counts = phrases.word_counts()
    ranked = sorted(counts, key=counts.__getitem__, reverse=True)
    suspects = [word for word in ranked if len(word) >= SHORTEST_SAME_SOUND and word not in trusted and word.isalpha()]
    found = {
        **_near_misses(suspects, ranked[:MOST_RIGHT_WORDS], counts, said),
        **_same_sounds(suspects, ranked, counts, said),
        **_run_together(set(suspects), phrases, counts),
    }
    respellings: Respellings = {}
    for word in filter(found.__contains__, ranked):  # a commoner word is settled first
        respellings[word] = tuple(part for right in found[word] for part in respellings.get(right, (right,)))
    return respellings


def respelt(phrases: PhraseCounts, respellings: Mapping[str, Sequence[str]]) -> PhraseCounts:
    """The counts if each of these words had been typed as the words that it stands for."""
    numbers = {word: number for number, word in enumerate(phrases.words)}
    changes = {
        numbers[word]: [numbers[part] for part in right]
        for word, right in respellings.items()
        if word in numbers and all(part in numbers for part in right)
    }
    if not changes:
        return phrases
    firsts, is_split = np.arange(len(numbers)), np.zeros(len(numbers), bool)
    for word, right in changes.items():
        firsts[word], is_split[word] = right[0], len(right) > 1
    parts, added = [], [Counter[tuple[int, ...]]() for _ in phrases.counts]
    for level, counts in enumerate(phrases.counts):
        rows = phrases.trie.rows(level)
        splits = is_split[rows].any(axis=1)
        parts.append((firsts[rows[~splits]], counts[~splits]))
        for row, count in zip(rows[splits].tolist(), counts[splits], strict=True):
            for span in _spans([changes.get(word, [word]) for word in row], phrases.trie.order):
                added[len(span) - 1][tuple(span)] += count
    parts += [(np.array(list(some)), np.array(list(some.values()))) for some in added if some]
    merged = PhraseCounts.of_rows(phrases.words, parts, phrases.withheld)
    return merged.where([counts > 0 for counts in merged.counts])


def _spans(runs: list[list[int]], longest: int) -> list[list[int]]:
    """The n-grams that start in the first run of words and end in the last. Shorter phrases supply the others."""
    words = [word for run in runs for word in run]
    ends = range(len(words) - len(runs[-1]) + 1, len(words) + 1)
    return [words[start:end] for start in range(len(runs[0])) for end in ends if 0 < end - start <= longest]


def _run_together(suspects: set[str], phrases: PhraseCounts, counts: Mapping[str, float]) -> Respellings:
    found, words = {}, np.array(phrases.words, object)
    for level in range(1, phrases.trie.order):
        rows = phrases.trie.rows(level)
        places = np.flatnonzero((rows >= len(MARKS)).all(axis=1))
        for place, joined in zip(places.tolist(), words[rows[places]].sum(axis=1).tolist(), strict=True):
            if joined in suspects and phrases.counts[level][place] > counts[joined]:
                found[joined] = tuple(words[rows[place]])
    return found


def _same_sounds(suspects: list[str], ranked: list[str], counts: Mapping[str, float], said: Entries) -> Respellings:
    commonest: dict[Phones, str] = {phones: word for word in reversed(ranked) for phones in said[word]}
    pairs = ((word, commonest[said[word][0]]) for word in suspects)
    return {word: (right,) for word, right in pairs if counts[right] >= TIMES_IF_SAME_SOUND * counts[word]}


def _near_misses(suspects: list[str], rights: list[str], counts: Mapping[str, float], said: Entries) -> Respellings:
    suspects = [word for word in suspects if len(word) >= SHORTEST_ONE_SLIP]
    slips = np.array([1 + (len(word) >= SHORTEST_TWO_SLIPS) for word in suspects], np.int64)
    needed = TIMES_IF_NEAR * np.array([counts[word] for word in suspects])
    common_enough = np.searchsorted([-counts[word] for word in rights], -needed, side="right")
    nearest = _nearest(*_code_points(suspects), *_code_points(rights), slips, common_enough)
    found: Respellings = {}
    for place in np.flatnonzero(nearest >= 0).tolist():
        word, right = suspects[place], rights[nearest[place]]
        is_plural = f"{right}s" == word or right == f"{word}s" or word == f"{right}es"
        if not is_plural and _sounds_apart(said[word], said[right]) <= slips[place] + 1:
            found[word] = (right,)
    return found


def _sounds_apart(some: Sequence[Phones], others: Sequence[Phones]) -> int:
    def numbered(phones: Phones) -> np.ndarray:
        return np.array(list(map(hash, phones)), np.int64)

    return min(_slips(numbered(one), numbered(other)) for one in some for other in others)


def _code_points(words: Sequence[str]) -> Ragged:
    letters = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32).astype(np.int64)
    return Ragged(letters, np.cumsum([0, *map(len, words)]))


@kernel
def _nearest(
    letters: np.ndarray,
    bounds: np.ndarray,
    right_letters: np.ndarray,
    right_bounds: np.ndarray,
    slips: np.ndarray,
    common_enough: np.ndarray,
) -> np.ndarray:
    """For each word, the first of the right words that are common enough and near enough, or -1."""
    outlines, right_outlines = _outlines(letters, bounds), _outlines(right_letters, right_bounds)
    nearest = np.full(len(outlines), -1)
    for word in range(len(outlines)):
        outline, most_bits = outlines[word], np.uint64(2 * slips[word])
        for start in range(0, common_enough[word], _BLOCK):
            block, close = right_outlines[start : min(start + _BLOCK, common_enough[word])], 0
            for i in range(len(block)):
                close += bit_count(block[i] ^ outline) <= most_bits
            for i in range(len(block) if close and nearest[word] < 0 else 0):
                if nearest[word] < 0 and bit_count(block[i] ^ outline) <= most_bits:
                    right = right_letters[right_bounds[start + i] : right_bounds[start + i + 1]]
                    if _slips(letters[bounds[word] : bounds[word + 1]], right) <= slips[word]:
                        nearest[word] = start + i
    return nearest


@kernel
def _outlines(letters: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """A bit for each kind of letter in a word, and one for each place in it. One slip changes two bits at most."""
    outlines = np.zeros(len(bounds) - 1, np.uint64)
    for word in range(len(outlines)):
        for i in range(bounds[word], bounds[word + 1]):
            outlines[word] |= np.uint64(1 << (letters[i] & 31) | 1 << (32 + min(i - bounds[word], 30)))
    return outlines


@kernel
def _slips(one: np.ndarray, other: np.ndarray) -> int:
    """How many symbols must be added, dropped, changed or swapped with a neighbour."""
    table = np.empty((len(one) + 1, len(other) + 1), np.int64)
    for i in range(len(one) + 1):
        for j in range(len(other) + 1):
            if not i or not j:
                table[i, j] = i + j
                continue
            table[i, j] = min(
                table[i - 1, j] + 1, table[i, j - 1] + 1, table[i - 1, j - 1] + (one[i - 1] != other[j - 1])
            )
            if i > 1 and j > 1 and one[i - 1] == other[j - 2] and one[i - 2] == other[j - 1]:
                table[i, j] = min(table[i, j], table[i - 2, j - 2] + 1)
    return table[-1, -1]
