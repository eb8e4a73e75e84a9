"""What each thread or task does with its share of the batches."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from voxfit_models.vocabulary.cookie_days import CookieBuckets
from voxfit_models.vocabulary.coverage import Coverage, day_bounds
from voxfit_models.vocabulary.daily_counts import DailyCounter
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.lexicon import Lexicon, Words
from voxfit_models.vocabulary.lists import WordLists
from voxfit_models.vocabulary.portions import Portion
from voxfit_models.vocabulary.queries import ByCookie, Queries
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.tokens import tokenise
from voxfit_streams.logs.batch import Batch


class KeptQueries(NamedTuple):
    """The queries of one day in one batch."""

    day: int
    place: int
    queries: Queries


@dataclass
class Summary:
    """The little that a job must know of a portion to go on."""

    coverage: Coverage = field(default_factory=Coverage)
    buckets: CookieBuckets = field(default_factory=CookieBuckets)
    found_cookies: bool = False
    distinct_words: int = 0
    dropped_tokens: Counter[int] = field(default_factory=Counter)
    held_words: Counter[int] = field(default_factory=Counter)
    """These two are by test day."""


@dataclass(frozen=True)
class Counting:
    """One reading's settings. Calling it counts some batches."""

    rules: Rules
    lists: WordLists
    secret: Secret
    counted: Set[int] | None
    """None means all days."""
    held: Set[int]
    watches_cookies: bool
    keeps_queries: bool
    """Those of the counted days."""

    def __call__(
        self, batches: Iterator[Batch]
    ) -> tuple[Summary, Portion, dict[int, list[ByCookie]], list[KeptQueries]]:
        lexicon, counter = Lexicon(self.rules, self.secret, self.lists), DailyCounter(self.rules.min_cookies)
        summary, held, kept = Summary(), defaultdict(list), []
        for batch in batches:
            for day, words in self._words_by_day(batch, lexicon, summary.coverage):
                summary.found_cookies = summary.found_cookies or bool(words.cookies.any())
                if day in self.held:
                    held[day].append(ByCookie.of(words))
                    summary.dropped_tokens[day] += words.dropped_tokens
                    summary.held_words[day] += len(words.numbers)
                if self.counted is None or day in self.counted:
                    counter.add(day, words)
                    if self.watches_cookies:
                        summary.buckets.add(day, words.cookies, words.weights)
                    if self.keeps_queries and len(words.numbers):
                        kept.append(KeptQueries(day, batch.place, Queries.of(words)))
        summary.distinct_words = len(lexicon)
        return summary, Portion(lexicon.words, counter.finish()), held, kept

    def _words_by_day(self, batch: Batch, lexicon: Lexicon, coverage: Coverage) -> Iterator[tuple[int, Words]]:
        if (batch.events.days[1:] < batch.events.days[:-1]).any():
            batch = batch.take(batch.events.days.argsort(kind="stable"))
        events = batch.events
        coverage.add(events.days, batch.micros)
        if self.counted is not None:
            present = {int(events.days[start]) for start, _ in day_bounds(events.days)}
            if unwanted := present - self.counted - self.held:
                events = events.take(np.isin(events.days, list(unwanted), invert=True))
        if len(events):
            words = lexicon.read(tokenise(events, self.secret))
            yield from ((int(events.days[start]), words.of_run(start, end)) for start, end in day_bounds(events.days))
