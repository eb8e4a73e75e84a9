"""From logs to the phrases that pass the privacy floor, and from public text to all of its phrases."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.language.counting import DailyPhrases, Floor, count_phrases
from voxfit_models.language.phrases import PhraseCounts
from voxfit_models.language.queries import Queries, Sentences
from voxfit_models.progress import Progress
from voxfit_models.vocabulary.coverage import LogDays
from voxfit_models.vocabulary.days import EPOCH, Window, day_date, day_number, describe
from voxfit_models.vocabulary.events import Events
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.lexicon import Lexicon
from voxfit_models.vocabulary.lists import WordLists
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.tokens import tokenise
from voxfit_streams.cleaning.reader import CleanReader
from voxfit_streams.replay.census import Census, Listener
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
    batches: list[Queries] = []

    def new_listener() -> Listener:
        batches.clear()
        return lambda day, words: batches.append(Queries.of(day, words))

    census, trials = take_recent_census(reader, rules, lists, progress, _trials(reader, train), new_listener)
    reader.warn_of_rejected_rows()
    window = train or _chosen_window(census, trials, progress)
    batches[:] = (batch for batch in batches if window.holds(day_date(batch.day)) and len(batch.text))
    if not batches:
        raise VoxfitError(f"The queries of {window} have no words. Check `query_field` and `normalizer`.")
    batches.sort(key=lambda batch: batch.day)
    census.keep_counts_of(set(window.days))
    census.held.clear()
    spell, floor = partial(_spell, census.lexicon), Floor(lowest, census.rules.min_cookies)
    phrases = count_phrases(batches, census.counts, census.lexicon.among(lists.blocked), spell, floor, order, progress)
    held_out = None
    if days := _held_out_days(phrases.queries):
        later = [batch for batch in batches if batch.day >= day_number(days.start)]
        step = -(-sum(len(batch.cookies) for batch in later) // MOST_HELD_OUT)
        held_out = HeldOut(days, Sentences.of(later, spell, step))
    return LogPhrases(window, phrases, held_out, trials.notes)


def phrases_of_text(lines: Sequence[str], rules: Rules, lists: WordLists, order: int) -> PhraseCounts | None:
    """Each line is read as a query would be. None if there is no word."""
    secret = Secret()
    lexicon = Lexicon(rules, secret, lists)
    words = lexicon.read(tokenise(Events.of([(EPOCH, None, line) for line in ("", *lines)]), secret))
    if not len(words.numbers):
        return None
    sentences = Sentences.of([Queries.of(0, words)], partial(_spell, lexicon))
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
    if trials.pairs and any(len(numbers) for day in census.held.values() for numbers, *_ in day.parts):
        return recommended_window(census, trials, progress)
    return Window(census.days.whole[0], census.days.last)


def _held_out_days(queries: Mapping[int, float]) -> Window | None:
    """As few as give enough queries, because new topics make each day before them a worse guide."""
    days = sorted(queries)
    most = min(TEST_DAYS, max(1, len(days) // 3), len(days) - 1)
    held = min(most, 1 + int(np.cumsum([queries[day] for day in reversed(days)]).searchsorted(ENOUGH_HELD_OUT)))
    return Window(day_date(days[-held]), day_date(days[-1])) if held else None


def _spell(lexicon: Lexicon, numbers: np.ndarray) -> list[str]:
    return lexicon.spellings(numbers).strings()
