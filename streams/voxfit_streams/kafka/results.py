"""Reading the workers' results and vocabularies."""

import logging
import time
from datetime import date

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.days import Window
from voxfit_models.vocabulary.findings import Findings, Result
from voxfit_models.vocabulary.ranking import RankedWords
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.protocol.formats import decode
from voxfit_streams.kafka.protocol.outputs import DayResult, Manifest, Scored, checksum, from_text
from voxfit_streams.kafka.protocol.topics import Topics
from voxfit_streams.kafka.runtime.admin import Admin, Unreachable, administer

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
    rows = [
        Result(_window(row), day.day, row.threshold, row.vocabulary_size, row.score, row.complete)
        for day in reversed(days)
        if day.day >= (since or date.min)
        for row in day.scores
    ]
    newest = days[-1]
    findings = Findings(newest.rules, rows, has_cookies=newest.has_cookies, sources=[Topics(app_id).results])
    findings.upcoming, findings.upcoming_complete = _window(newest.vocabulary), newest.vocabulary.complete
    if words:
        windows = {findings.upcoming, *(row.window for row in rows)}
        wanted = [day.vocabulary for day in days if _window(day.vocabulary) in windows]
        findings.vocabularies = fetch_vocabularies(connection, app_id, wanted)
    return findings


def fetch_results(
    connection: Connection, app_id: str, wait_for: date | None = None, timeout: float = 600
) -> list[DayResult]:
    """Every day's result, oldest first. With `wait_for`, wait until that day's or a later one is among them."""
    topic, deadline = Topics(app_id).results, time.monotonic() + timeout
    results: dict[date, DayResult] = {}
    position = 0
    while True:
        try:
            with administer(connection) as admin:
                while True:
                    exists = admin.partitions(topic)
                    for offset, _, value in admin.read(topic, position) if exists else ():
                        result = decode(value, DayResult, topic)
                        results[result.day], position = result, offset + 1
                    if not wait_for and not exists:
                        raise VoxfitError(f"No worker has run with --app-id {app_id} on this cluster.")
                    if not wait_for or max(results, default=date.min) >= wait_for:
                        return [results[day] for day in sorted(results)]
                    if time.monotonic() > deadline:
                        newest = f"the newest is for {max(results)}" if results else "there is none yet"
                        raise VoxfitError(
                            f"No result for {wait_for} within {timeout:g} seconds; {newest}. "
                            "`voxfit status` shows which days are still open."
                        )
                    time.sleep(SECONDS_BETWEEN_LOOKS)
        except Unreachable as error:
            if not wait_for or time.monotonic() > deadline:
                raise
            logging.getLogger(__name__).warning("%s Trying again.", error)
            time.sleep(SECONDS_BETWEEN_LOOKS)


def fetch_vocabularies(connection: Connection, app_id: str, manifests: list[Manifest]) -> dict[Window, RankedWords]:
    """Those that retention has removed are left out."""
    topic = Topics(app_id).vocabularies
    with administer(connection) as admin:
        oldest = admin.starts(topic).get(0, 0)
        kept = [manifest for manifest in manifests if manifest.offset >= oldest]
        return {Window(one.train_start, one.train_end): _read(admin, topic, one) for one in kept}


def _window(trained: Scored | Manifest) -> Window | None:
    return Window(trained.train_start, trained.train_end) if trained.train_start and trained.train_end else None


def _read(admin: Admin, topic: str, manifest: Manifest) -> RankedWords:
    keys = manifest.piece_keys()
    found: dict[bytes, bytes] = {}
    for _, key, value in admin.read(topic, manifest.offset):
        if key is not None and key in keys:
            found[key] = value or b""
        if len(found) == len(keys):
            break
    text = b"".join(found.get(key, b"") for key in keys)
    if checksum(text) != manifest.sha256:
        raise VoxfitError(f"The vocabulary of {manifest.train_end} in topic {topic} does not match its checksum.")
    return from_text(text)
