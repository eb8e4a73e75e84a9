"""Reading the workers' results and vocabularies."""

import logging
import time
from dataclasses import dataclass
from datetime import date

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.days import Window
from voxfit_models.vocabulary.findings import Findings, Result
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.protocol.completeness import LOST
from voxfit_streams.kafka.protocol.outputs import DayResult, Manifest, Scored, read_result
from voxfit_streams.kafka.protocol.topics import Topics, never_run
from voxfit_streams.kafka.runtime.admin import Unreachable, administer
from voxfit_streams.kafka.runtime.published_texts import PublishedTexts

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_LOOKS = 0.25


def fetch_findings(
    connection: Connection,
    app_id: str,
    *,
    wait_for: date | None = None,
    timeout: float = 600,
    since: date | None = None,
    words: bool = True,
) -> Findings:
    """The workers' results as replay would give them, the newest day first, and with `words` their vocabularies."""
    days = fetch_results(connection, app_id, wait_for, timeout)
    if not days:
        return Findings(Rules(), [], notes=["No day has closed yet."])
    rows = [_row(day, row) for day in reversed(days) if day.day >= (since or date.min) for row in day.scores]
    newest = days[-1]
    findings = Findings(newest.rules, rows, has_cookies=newest.has_cookies, sources=[Topics(app_id).results])
    findings.upcoming, findings.upcoming_reasons = _window(newest.vocabulary), _reasons(newest.vocabulary)
    if since and since > newest.day:
        findings.notes = [f"No day since {since} has a result yet. The newest is for {newest.day}."]
    if words:
        lowest = {findings.upcoming: newest.rules.lowest_shown}
        for row in rows:
            if row.threshold and row.threshold >= newest.rules.floor:
                lowest[row.window] = min(lowest.get(row.window, row.threshold), row.threshold)
        with administer(connection) as admin:
            texts = PublishedTexts(admin, Topics(app_id).vocabularies)
            for manifest in (day.vocabulary for day in days):
                if (
                    (window := _window(manifest))
                    and window in lowest
                    and (found := texts.vocabulary(manifest, lowest[window]))
                ):
                    findings.vocabularies[window] = found
    return findings


@dataclass(frozen=True, repr=False)
class PublishedPhrases:
    """The words and phrases of the newest window that pass the privacy floor."""

    window: Window
    counts: dict[tuple[str, ...], int]
    """With <s> and </s>. Each of those two alone has the number of queries."""
    tokens: int
    """The occurrences of all the window's words, published or not."""
    order: int
    reasons: tuple[str, ...]
    """Why they are incomplete."""
    result: DayResult
    """Of the window's last day, with the study's rules and that day's rates."""


def fetch_phrases(
    connection: Connection, app_id: str, *, wait_for: date | None = None, timeout: float = 600
) -> PublishedPhrases:
    if not (days := fetch_results(connection, app_id, wait_for, timeout)):
        raise VoxfitError(f"No day of --app-id {app_id} has closed yet. `voxfit status` shows which are open.")
    manifest = days[-1].vocabulary
    if not (phrases := manifest.phrases):
        raise VoxfitError(f"The workers published no phrases for {manifest.train_end}. Start them with --order 3.")
    with administer(connection) as admin:
        texts = PublishedTexts(admin, Topics(app_id).vocabularies)
        parts = [texts.read(manifest, "", manifest.text), texts.read(manifest, "phrases", phrases.text)]
    counts: dict[tuple[str, ...], int] = {}
    for part in parts:
        if part is None:
            raise VoxfitError(f"Topic {texts.topic} no longer holds the phrases of {manifest.train_end}.")
        counts |= zip((tuple(phrase.split(" ")) for phrase in part.words), part.counts.tolist(), strict=True)
    reasons = tuple(dict.fromkeys([*_reasons(manifest), *phrases.reasons]))
    window = Window(manifest.train_start, manifest.train_end)
    return PublishedPhrases(window, counts, phrases.tokens, phrases.order, reasons, days[-1])


def fetch_results(
    connection: Connection, app_id: str, wait_for: date | None = None, timeout: float = 600
) -> list[DayResult]:
    """Every day's result, oldest first. With `wait_for`, wait until that day's or a later one is among them."""
    topic, deadline = Topics(app_id).results, time.monotonic() + timeout
    results: dict[date, DayResult] = {}
    position, has_warned = 0, False
    while True:
        try:
            with administer(connection) as admin:
                while True:
                    exists = admin.partitions(topic)
                    for offset, _, value in admin.read(topic, position) if exists else ():
                        result = read_result(value, topic)
                        results[result.day], position = result, offset + 1
                    if not exists and (not wait_for or time.monotonic() > deadline):
                        raise never_run(app_id)
                    if not wait_for or max(results, default=date.min) >= wait_for:
                        return [results[day] for day in sorted(results)]
                    if time.monotonic() > deadline:
                        newest = f"the newest is for {max(results)}" if results else "there is none yet"
                        raise VoxfitError(
                            f"No result for {wait_for} within {timeout:g} seconds; {newest}. "
                            "`voxfit status` shows which days are still open."
                        )
                    if not exists and not has_warned:
                        logger.warning("%s Waiting for one.", never_run(app_id))
                        has_warned = True
                    time.sleep(SECONDS_BETWEEN_LOOKS)
        except Unreachable as error:
            if not wait_for or time.monotonic() > deadline:
                raise
            logger.warning("%s Trying again.", error)
            time.sleep(SECONDS_BETWEEN_LOOKS)


def _row(day: DayResult, row: Scored) -> Result:
    window = _window(row)
    new_words = row.vocabulary_size if window and row.new_words is None else row.new_words  # 0.1.0 had no base
    extras = (new_words, row.dropped_tokens, tuple(row.missing_days), _reasons(row))
    return Result(window, day.day, row.threshold, row.vocabulary_size, row.score, *extras)


def _reasons(part: Scored | Manifest) -> tuple[str, ...]:
    """0.1.0 stored none, and knew only one."""
    return () if part.complete else tuple(part.reasons or [LOST])


def _window(trained: Scored | Manifest) -> Window | None:
    return Window(trained.train_start, trained.train_end) if trained.train_start and trained.train_end else None
