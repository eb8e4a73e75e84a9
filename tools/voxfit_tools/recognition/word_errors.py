"""Word error rate and accuracy. One alignment gives every count, the confusions and the view."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.scoring import alternatives
from voxfit_tools.recognition.scoring.edit_path import DELETION, HIT, INSERTION, Pair, edit_paths
from voxfit_tools.recognition.scoring.words import spoken, without_punctuation

MOST_WORDS_IN_A_LINE = 100_000
"""About ten hours of speech."""


@dataclass(frozen=True, eq=False)
class WordErrors:
    """Hypotheses aligned with their references, word by word."""

    references: Mapping[str, Sequence[str]]
    hypotheses: Mapping[str, Sequence[str]]
    steps: np.ndarray
    """The hits and errors of all utterances, one after another."""
    bounds: np.ndarray
    """Where each utterance's steps start, and where the last one's end."""
    pairs: np.ndarray
    """For each step, the places in `spellings` of the word said and the word heard."""
    spellings: list[str | None]

    @cached_property
    def counts(self) -> np.ndarray:
        """Hits, substitutions, deletions and insertions for each utterance, in the order of `references`."""
        owners = np.repeat(np.arange(len(self.references)), np.diff(self.bounds))
        return np.bincount(4 * owners + self.steps, minlength=4 * len(self.references)).reshape(-1, 4)

    @property
    def utterance_words(self) -> np.ndarray:
        return self.counts[:, :INSERTION].sum(axis=1)

    @property
    def utterance_errors(self) -> np.ndarray:
        return self.counts[:, HIT + 1 :].sum(axis=1)

    @property
    def words(self) -> int:
        return int(self.utterance_words.sum())

    @property
    def errors(self) -> int:
        return int(self.utterance_errors.sum())

    @property
    def wer(self) -> float | None:
        return self.errors / self.words if self.words else None

    @property
    def accuracy(self) -> float | None:
        """The share of reference words that were recognised; insertions cost nothing."""
        return int(self.counts[:, HIT].sum()) / self.words if self.words else None

    def summary(self) -> dict[str, int | float | None]:
        totals = zip(("hits", "substitutions", "deletions", "insertions"), self.counts.sum(0).tolist(), strict=True)
        return {"words": self.words, **dict(totals), "wer": self.wer, "accuracy": self.accuracy}

    def mistakes(self) -> Iterator[tuple[str, list[Pair]]]:
        """Each utterance that has an error, with its aligned words."""
        names = list(self.references)
        for place in np.flatnonzero(self.utterance_errors):
            pairs = self.pairs[self.bounds[place] : self.bounds[place + 1]].tolist()
            yield names[place], [(self.spellings[said], self.spellings[heard]) for said, heard in pairs]

    def confusions(self, most: int) -> list[tuple[str | None, str | None, int]]:
        """The commonest errors: the word said, the word heard, and how often."""
        kinds, times = np.unique(self.pairs[self.steps != HIT].view(np.int64), return_counts=True)
        order = np.argsort(-times, kind="stable")[:most]
        commonest = zip(kinds[order].view(np.int32).reshape(-1, 2).tolist(), times[order].tolist(), strict=True)
        return [(self.spellings[said], self.spellings[heard], often) for (said, heard), often in commonest]


def transcript_errors(
    references: Mapping[str, str],
    hypotheses: Mapping[str, str],
    case_sensitive: bool = False,
    ignore_punctuation: bool = False,
) -> WordErrors:
    """Compare texts as they were written: marks are dropped, and a reference's alternatives are settled."""

    def cleaned(text: str) -> str:
        return without_punctuation(text) if ignore_punctuation else text

    heard = {}
    for name, text in hypotheses.items():
        if "{" in text and alternatives.ALTERNATIVES.search(text):
            raise VoxfitError(f"The hypothesis {name} has alternatives in braces. Give the reference first.")
        heard[name] = cleaned(spoken(text, case_sensitive))
    said = {}
    for name, written in references.items():
        text = spoken(written, case_sensitive)
        if "{" not in text or "/" not in text:
            said[name] = cleaned(text)
            continue
        try:
            places = [[cleaned(" ".join(reading)).split() for reading in place] for place in alternatives.parse(text)]
            said[name] = " ".join(alternatives.closest_reading(places, heard.get(name, "").split()))
        except ValueError as error:
            raise VoxfitError(f"The reference {name}: {error}. Write alternatives as {{ one / other }}.") from error
    return word_errors(said, heard)


def word_errors(references: Mapping[str, Sequence[str]], hypotheses: Mapping[str, Sequence[str]]) -> WordErrors:
    """Compare words exactly, utterance by utterance. A missing hypothesis counts as an empty one.

    An utterance is a sequence of words, or one string with white space between them.
    """
    numbers: defaultdict[str, int] = defaultdict(count(1).__next__)
    number = numbers.__getitem__

    def numbered(lines: list[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
        words: list[int] = []
        bounds = [0]
        for line in lines:
            words += map(number, line.split() if isinstance(line, str) else line)
            bounds.append(len(words))
        lengths = np.diff(bounds, prepend=0)
        if lengths.max() > MOST_WORDS_IN_A_LINE:
            raise VoxfitError(
                f"{list(references)[lengths.argmax() - 1]} has {lengths.max():,} words, over the limit of "
                f"{MOST_WORDS_IN_A_LINE:,} for one utterance. Split it into several lines."
            )
        return np.fromiter(words, np.int32, len(words)), lengths.cumsum()

    said, said_bounds = numbered(list(references.values()))
    heard, heard_bounds = numbered([hypotheses.get(name, ()) for name in references])
    steps, bounds = edit_paths(said, said_bounds, heard, heard_bounds)
    steps, bounds = steps[bounds[0] :], bounds - bounds[0]
    pairs = np.zeros((len(steps), 2), np.int32)
    pairs[steps != INSERTION, 0], pairs[steps != DELETION, 1] = said, heard
    return WordErrors(references, hypotheses, steps, bounds, pairs, [None, *numbers])
