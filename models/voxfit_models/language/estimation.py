"""Kneser-Ney smoothing that needs only the counts above a privacy floor. With no floor, it is the usual one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from voxfit_models.language.model import ROUNDING, LanguageModel
from voxfit_models.language.phrases import PhraseCounts
from voxfit_models.language.trie import START, Trie

USUAL_DISCOUNTS = np.array([0, 0.5, 1, 1.5])
"""For counts of 0, 1, 2, and 3 or more, where too few rare n-grams are known to estimate them."""
LEAST_COUNT = 1e-3
"""Keeps a listed n-gram possible, however little its days weigh."""


def model_of_sentences(sentences: Iterable[Sequence[str]], order: int = 3) -> LanguageModel:
    """For public text, such as transcripts: every phrase is kept."""
    return estimate(PhraseCounts.of_sentences(sentences, order))


def estimate(phrases: PhraseCounts, background: Mapping[str, float] | None = None) -> LanguageModel:
    """What was withheld after a history goes to the words that it does not list.

    Withheld words are taken to be the other words of `background`, in proportion to its weights.
    """
    others = dict(background or {})
    for word in phrases.words:
        others.pop(word, None)
    trie, own = phrases.trie, _own_counts(phrases)
    unseen = np.array(list(others.values())) / max(sum(others.values()), ROUNDING)
    probabilities = [_unigrams(own[0], phrases.withheld, unseen)]
    for level in range(1, trie.order):
        discounts, histories = _discounts(own[level]), trie.histories(level)
        withheld = np.maximum(phrases.counts[level - 1] - trie.sum_by_history(level, phrases.counts[level]), 0)
        totals = trie.sum_by_history(level, own[level]) + withheld
        shared_out = trie.sum_by_history(level, discounts)[histories] * probabilities[-1][trie.suffixes[level]]
        probabilities.append((own[level] - discounts + shared_out) / totals[histories])
    words = [*phrases.words, *others]
    model = LanguageModel.normalised(words, _widened(trie, len(words)), probabilities)
    uses = np.concatenate([phrases.counts[0], unseen * (phrases.withheld + 1)])
    return replace(model, frequencies=uses / (uses.sum() - uses[START]))


def _own_counts(phrases: PhraseCounts) -> list[np.ndarray]:
    """A short n-gram is used only where no longer one is listed, so each longer one leaves it a single count."""
    own = [counts.copy() for counts in phrases.counts]
    for level in range(1, phrases.trie.order):
        explained = np.maximum(phrases.counts[level] - 1, 0)
        own[level - 1] -= np.bincount(phrases.trie.suffixes[level], explained, len(own[level - 1]))
    own = [np.maximum(counts, LEAST_COUNT) for counts in own]
    own[0][START] = 0
    return own


def _unigrams(counts: np.ndarray, withheld: float, unseen: np.ndarray) -> np.ndarray:
    discounts = _discounts(counts)
    if not len(unseen):
        return (counts - discounts + (counts > 0) * discounts.sum() / (len(counts) - 1)) / counts.sum()
    masses = np.concatenate([counts - discounts, unseen * (discounts.sum() + withheld)])
    return masses / masses.sum()


def _discounts(counts: np.ndarray) -> np.ndarray:
    """Chen and Goodman's, from how many n-grams occur once to four times."""
    times = np.arange(4)
    seen = np.array([np.count_nonzero(counts == count) for count in range(5)])
    discounts = USUAL_DISCOUNTS
    if seen[1:].all():
        ratio = seen[1] / (seen[1] + 2 * seen[2])
        estimated = times[1:] - (times[1:] + 1) * ratio * seen[2:] / seen[1:-1]
        if (estimated > 0).all():
            discounts = np.append(0, estimated)
    return np.interp(counts, times, discounts)


def _widened(trie: Trie, size: int) -> Trie:
    """With more words at the end, which no phrase holds."""
    if size == trie.size:
        return trie
    longer = (trie.histories(level) * size + trie.last_words(level) for level in range(1, trie.order))
    return Trie([np.arange(size), *longer])
