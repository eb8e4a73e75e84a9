"""From logs to the phrases that pass the privacy floor, and from public text to all of its phrases."""

from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial, reduce
from operator import add

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.language.counting import Level, candidates_by_shard, count_candidates, joined
from voxfit_models.language.daily_phrases import DailyPhrases, Floor
from voxfit_models.language.phrases import PhraseCounts
from voxfit_models.language.sentences import Sentences
from voxfit_models.language.trie import ABSENT, END, MARKS, Trie
from voxfit_models.progress import Progress
from voxfit_models.vocabulary.coverage import LogDays
from voxfit_models.vocabulary.days import EPOCH, Window, day_date, day_number, describe
from voxfit_models.vocabulary.events import Events
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.history import History
from voxfit_models.vocabulary.lexicon import Lexicon
from voxfit_models.vocabulary.lists import WordLists
from voxfit_models.vocabulary.queries import Queries
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.tokens import tokenise
from voxfit_streams.cleaning.reader import CleanReader
from voxfit_streams.crews.crew import Kept
from voxfit_streams.replay.census import Census
from voxfit_streams.replay.frequent import FrequentWords
from voxfit_streams.replay.phrase_steps import count_queries, passages, sample
from voxfit_streams.replay.recent import recommended_window, take_recent_census
from voxfit_streams.replay.trials import TEST_DAYS, TrialChooser, Trials, recent_trials

ENOUGH_HELD_OUT, MOST_HELD_OUT = 2000, 20_000
"""Queries. The last days are held out until they have the first number; of more than the second, a sample is taken."""


@dataclass(frozen=True)
class HeldOut:
    """The last days of the window, on which the earlier ones are tried."""

    days: Window
    queries: Sentences


@dataclass(frozen=True)
class LogPhrases:
    """All that a language model takes from a log."""

    window: Window
    phrases: DailyPhrases
    held_out: HeldOut | None
    """None if the window has one day with queries."""
    notes: tuple[str, ...]


class _OnlyTraining(Trials):
    @property
    def test_days(self) -> list[date]:
        return []

    def check_against(self, days: Collection[date]) -> None:
        if not any(map(self.span.holds, days)):
            raise VoxfitError(
                f"The window {self.span} has no queries. The log covers {describe(days)}; change `train`."
            )


def read_phrases(
    reader: CleanReader,
    rules: Rules,
    lists: WordLists,
    train: Window | None,
    lowest: int,
    order: int,
    progress: Progress,
) -> LogPhrases:
    """Without `train`, the window is the one that a study recommends. Where none can be made, it is the whole log."""
    census, trials = take_recent_census(reader, rules, lists, progress, _trials(reader, train), keeps_queries=True)
    reader.warn_of_rejected_rows()
    crew, window = census.crew, train or _chosen_window(census, trials, progress)
    census.held.clear()
    rows, queries, words = (
        reduce(add, some) for some in zip(*crew.gather(partial(count_queries, window), census.queries), strict=True)
    )
    if not rows:
        raise VoxfitError(f"The queries of {window} have no words. Check `query_field` and `normalizer`.")
    held_out = None
    if days := _held_out_days(queries):
        step = -(-sum(count for day, count in rows.items() if days.holds(day_date(day))) // MOST_HELD_OUT)
        sampled = ChainMap(*crew.gather(partial(sample, days, step), census.queries, census.portions))
        held_out = HeldOut(days, Sentences.concatenate([sampled[place] for place in sorted(sampled)]))

    floor = Floor(lowest, census.rules.min_cookies)
    spelt, history, texts = _words_above(floor, census, window)
    levels: list[Level] = []
    for length in range(1, order):
        progress("Counting phrases", length - 1, order - 1)
        shards, shorter = crew.shards(words), [level.keys for level in levels]
        candidates = crew.split(
            shards, partial(candidates_by_shard, size=len(spelt), shorter=shorter, shards=shards), texts
        )
        levels.append(joined(crew.gather(partial(count_candidates, floor=floor), candidates)))
        del candidates  # before the next length's take as much room
    trie = Trie([np.arange(len(spelt)), *(level.keys for level in levels)])
    phrases = DailyPhrases(
        spelt, trie, floor, dict(sorted(queries.items())), [history, *(level.history for level in levels)]
    )
    return LogPhrases(window, phrases, held_out, trials.notes)


def _words_above(floor: Floor, census: Census, window: Window) -> tuple[list[str], History, list[Kept]]:
    """The trie's words, their counts, and each portion's queries in those words. The census is used up."""
    frequent = FrequentWords(census, list(map(day_number, window.days)), floor.uses)
    slots = frequent.history.passing(floor.uses)
    slots = slots[~frequent.among(census.lists.blocked)[slots]]
    # In the order of the alphabet, because the order of arrival would say when a word was first typed.
    spelt = frequent.spell(slots)
    slots = slots[sorted(range(len(spelt)), key=spelt.__getitem__)]
    places = np.append(np.full(frequent.history.slots, ABSENT, np.int32), np.int32(END))  # the last is for BREAK
    places[slots] = len(MARKS) + np.arange(len(slots))
    census.portions.clear()
    texts = census.crew.run(partial(passages, window, places), census.queries, frequent.slots_by_portion)
    census.queries.clear()
    return [*MARKS, *sorted(spelt)], frequent.history.only(slots), texts


def phrases_of_text(lines: Sequence[str], rules: Rules, lists: WordLists, order: int) -> PhraseCounts | None:
    """Each line is read as a query would be. None if there is no word."""
    secret = Secret()
    lexicon = Lexicon(rules, secret, lists)
    words = lexicon.read(tokenise(Events.of([(EPOCH, None, line) for line in ("", *lines)]), secret))
    if not len(words.numbers):
        return None
    sentences = Sentences.of(Queries.of(words), lexicon.words)
    return PhraseCounts.of_text(sentences.words, sentences.text, order)


def _trials(reader: CleanReader, train: Window | None) -> Trials | TrialChooser:
    def if_long_enough(days: LogDays) -> Trials:
        with suppress(VoxfitError):
            return recent_trials(days)
        return Trials(())

    if train:
        return _OnlyTraining(((train, train.end),))
    return if_long_enough if reader.can_read_again else Trials(())


def _chosen_window(census: Census, trials: Trials, progress: Progress) -> Window:
    if trials.pairs and any(census.held_words[day_number(day)] for day in trials.test_days):
        return recommended_window(census, trials, progress)
    return Window(census.days.whole[0], census.days.last)


def _held_out_days(queries: Mapping[int, float]) -> Window | None:
    """As few as give enough queries, because new topics make each day before them a worse guide."""
    days = sorted(queries)
    most = min(TEST_DAYS, max(1, len(days) // 3), len(days) - 1)
    held = min(most, 1 + int(np.cumsum([queries[day] for day in reversed(days)]).searchsorted(ENOUGH_HELD_OUT)))
    return Window(day_date(days[-held]), day_date(days[-1])) if held else None
