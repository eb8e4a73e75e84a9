"""A day's last step: its words and phrases as text, and then the result that names them."""

from functools import reduce
from itertools import chain
from operator import add

from voxfit_models.vocabulary.days import day_date
from voxfit_streams.kafka.protocol.closed_day import ClosedDay
from voxfit_streams.kafka.protocol.completeness import LOST_BEFORE_REREAD, UNSPELLED
from voxfit_streams.kafka.protocol.entries import Done, Step
from voxfit_streams.kafka.protocol.log import Log, Record, pieces
from voxfit_streams.kafka.protocol.outputs import (
    DayResult,
    Manifest,
    Phrases,
    Scored,
    Text,
    checksum,
    piece_keys,
    result_record,
)
from voxfit_streams.kafka.protocol.rows import PHRASES, WORDS, Units
from voxfit_streams.kafka.protocol.spellings import Spelled, Spellings
from voxfit_streams.kafka.protocol.topics import Topics


class Publishing:
    """Whoever repeats it writes the same texts and figures."""

    def __init__(self, topics: Topics, log: Log, day: ClosedDay) -> None:
        self._topics, self._log, self._day, self._rules = topics, log, day, day.settings.rules

    async def publish(self, done: Done) -> None:
        day = self._day
        manifest = await self._vocabulary(done)
        reasons = day.against_day + [LOST_BEFORE_REREAD] * any(part.incomplete for part in day.done(Step.REREAD))
        events, has_cookies, scores = day.events[day.number], day.settings.has_cookies, self._scores(reasons)
        result = DayResult(
            day_date(day.number), events, not reasons, self._rules, has_cookies, scores, manifest, reasons
        )
        await self._log.append(self._topics.results, [result_record(result)])

    async def _vocabulary(self, done: Done) -> Manifest:
        day, rules = self._day, self._rules
        words, highest_unspelled = await self._spelled(WORDS, done)
        done.incomplete = highest_unspelled >= rules.lowest_shown
        reasons, text = day.against_window + [UNSPELLED] * done.incomplete, await self._write("", words.as_text())
        manifest = Manifest(
            train_start=day_date(day.window.start),
            train_end=day_date(day.number),
            thresholds=[threshold for threshold in rules.thresholds if threshold >= rules.floor],
            words=len(words.vocabulary),
            offset=text.offset,
            pieces=text.pieces,
            sha256=text.sha256,
            complete=not reasons,
            reasons=reasons,
            lowest=min(max(day.lowest_shown, highest_unspelled + 1), rules.lowest_shown),
        )
        if base := sorted(day.lists.of(day.settings).base):
            manifest.base = await self._write("base", "".join(f"{word}\t0\n" for word in base).encode())
        if PHRASES in day.units:
            manifest.phrases = await self._phrases(done, are_words_spelled=not highest_unspelled)
        return manifest

    async def _phrases(self, done: Done, are_words_spelled: bool) -> Phrases:
        day = self._day
        phrases, highest_unspelled = await self._spelled(PHRASES, done)
        # Counting leaves out blocked words, but the window may reach back before a word was blocked.
        text = await self._write("phrases", phrases.as_text(day.lists.of(day.settings).blocked))
        reasons = [UNSPELLED] if highest_unspelled or not are_words_spelled else []
        counted = sum(day.revisions.on(number).order >= day.settings.order for number in day.window)
        if counted < len(day.window):
            reasons.append(f"Phrases were counted on only {counted} of the window's {len(day.window)} days.")
        return Phrases(text, day.settings.order, sum(merged.tokens for merged in day.done(Step.MERGE)), reasons)

    async def _spelled(self, units: Units, done: Done) -> tuple[Spelled, int]:
        """What passes the floor and has a spelling, and the highest count among what has none."""
        day, showable = self._day, self._day.showable(units)
        known = chain(day.old_spellings(units), day.shared_rows(units.new_spellings, day.done(Step.REREAD)))
        spelled = Spellings.from_rows(known).spell(showable)
        await day.write_spellings(units.spellings, done, spelled.spellings())
        return spelled, int(showable.without(spelled.vocabulary.keys).strengths.max(initial=0))

    async def _write(self, kind: str, text: bytes) -> Text:
        parts = pieces(text, self._log.max_value_bytes)
        keys = piece_keys(day_date(self._day.number), kind, len(parts))
        records = [Record(0, key, part) for key, part in zip(keys, parts, strict=True)]
        return Text(await self._log.append(self._topics.vocabularies, records), len(parts), checksum(text))

    def _scores(self, against_day: list[str]) -> list[Scored]:
        day = self._day
        if not day.events[day.number]:
            return []
        scores = [reduce(add, shards) for shards in zip(*(total.scores for total in day.done(Step.TOTAL)), strict=True)]
        dropped, dropped_in_check = map(sum, zip(*(part.dropped for part in day.done(Step.REREAD)), strict=True))
        rows = []
        if any(day.events[number] for number in day.training):
            first, last = day_date(day.training[0]), day_date(day.training[-1])
            reasons = list(dict.fromkeys(against_day + day.against_training))
            vocabulary, base = day.yesterdays_vocabulary(), day.lists.of(day.yesterdays_settings).base
            missing = [day_date(number) for number in day.training if not day.events[number]]
            # On the day after a threshold was lowered under the privacy floor, yesterday's words do not reach it.
            lowest = day.done(Step.MERGE, days_ago=1)[0].lowest or day.revisions.first["thresholds"][-1]
            for threshold, score in zip(self._rules.thresholds, scores, strict=False):
                if threshold >= lowest:
                    size = vocabulary.size(threshold)
                    figures = (size, score, not reasons, reasons, size - len(base), dropped, missing)
                    rows.append(Scored(first, last, threshold, *figures))
        if day.settings.check:
            size = len(day.lists.for_check(day.settings).checked)
            rows.append(
                Scored(None, None, None, size, scores[-1], not against_day, against_day, None, dropped_in_check)
            )
        return rows
