"""The counts that a bundle is built from, whether a log or the Kafka workers gave them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from voxfit_models.errors import VoxfitError
from voxfit_models.language.phrases import PhraseCounts
from voxfit_models.language.trie import MARKS, START
from voxfit_models.vocabulary.days import Window, day_number
from voxfit_streams.replay.phrases import LogPhrases

if TYPE_CHECKING:
    from voxfit_streams.kafka.results import PublishedPhrases


@dataclass(frozen=True)
class Published:
    """A window's counts, all above the privacy floor."""

    window: Window
    phrases: PhraseCounts
    notes: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    """Why the counts are incomplete."""
    log: LogPhrases | None = None
    """With the log itself at hand, recent days can weigh more, and the weights can be tried on held-out days."""

    @classmethod
    def of_log(cls, log: LogPhrases) -> Published:
        return cls(log.window, log.phrases.up_to(day_number(log.window.end)), log.notes, log=log)

    @classmethod
    def of_workers(cls, fetched: PublishedPhrases, lowest: int, order: int) -> Published:
        if (MARKS[START],) not in fetched.counts:
            raise VoxfitError(f"The workers counted too few queries in {fetched.window} to publish any. Wait for more.")
        counts = {
            phrase: count
            for phrase, count in fetched.counts.items()
            if len(phrase) <= order and (count >= lowest or set(phrase) <= set(MARKS))
        }
        return cls(fetched.window, PhraseCounts.of(counts, fetched.tokens), reasons=fetched.reasons)
