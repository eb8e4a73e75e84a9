"""Each sample was written by the format in its name, and must open in every later release."""

import contextlib
from compression import zstd
from datetime import date
from pathlib import Path

import msgspec
import numpy as np
import pytest

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.days import day_number
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.partials import CookieTallies, Vocabulary, WordCounts
from voxfit_streams.kafka.protocol.journal import LedgerReader
from voxfit_streams.kafka.protocol.log import Chunk
from voxfit_streams.kafka.protocol.outputs import checksum, from_text, read_result
from voxfit_streams.kafka.protocol.rows import Table
from voxfit_streams.kafka.protocol.spellings import Spellings
from voxfit_streams.kafka.runtime.tables import WindowedTables
from voxfit_streams.kafka.status import Status

SAMPLES = Path(__file__).with_name("samples")
LEDGERS = {version: (SAMPLES / f"ledger-{version}.jsonl").read_bytes().splitlines() for version in (1, 2)}
RESULTS = [(SAMPLES / name).read_bytes() for name in ("result-1.json", "result-1-with-phrases.json")]


def ledger_from(version, first, stop=None):
    reader = LedgerReader("ledger")
    for offset, entry in list(enumerate(LEDGERS[version]))[first:stop]:
        reader.read(offset, entry)
    return reader.result()


@pytest.mark.parametrize("version", LEDGERS)
def test_the_ledger_is_the_same_from_its_first_entry_and_from_a_snapshot(version):
    status = Status.of(ledger_from(version, 0), {})
    assert (status.events, status.last_result) == (80, date(2011, 10, 5))
    assert ledger_from(version, 3) == ledger_from(version, 0)
    with pytest.raises(VoxfitError, match="has lost records"):
        ledger_from(version, 3, 6)


def test_a_result_and_its_vocabulary():
    result = read_result((SAMPLES / "result-1.json").read_bytes(), "results")
    text = (SAMPLES / "vocabulary-1.tsv").read_bytes()
    assert (result.day, result.events, result.vocabulary.sha256) == (date(2011, 10, 5), 40, checksum(text))
    assert len(from_text(text).words) == result.vocabulary.words > 0


def test_a_changelog_row_opens_with_its_secret_and_no_other(tmp_path):
    def spellings(secret):
        key, value = (SAMPLES / "changelog-1.bin").read_bytes().split(b"\n", 1)
        with contextlib.closing(WindowedTables(None, "changelog", tmp_path, "study", Secret(secret))) as tables:
            tables.store(
                Chunk(
                    0, 0, 0, 1, True, np.zeros(1, np.int64), Texts.of_bytes([key]), Texts.of_bytes([value]), np.zeros(1)
                )
            )
            return Spellings.from_rows(tables.read(0, Table.SPELLINGS, 0, "token"))

    assert (spellings(b"right").keys.tolist(), spellings(b"right").text) == ([7, 9], "pizza café ")
    with pytest.raises(VoxfitError, match="is damaged"):
        spellings(b"wrong")


def test_a_newer_format_is_refused():
    with pytest.raises(VoxfitError, match=r"has format 2.*Upgrade"):
        read_result(b'{"format": 2, "day": []}', "results")


def test_the_rows_and_texts_that_came_with_format_2(tmp_path):
    """Twenty cookies have typed "red shoes" on each of two days, with a base of one word."""
    stored = msgspec.msgpack.decode((SAMPLES / "changelog-2.msgpack").read_bytes())
    keys, values = map(Texts.of_bytes, zip(*stored["changelog"].items(), strict=True))
    places, rows = np.arange(len(keys.starts)), {}
    with contextlib.closing(WindowedTables(None, "changelog", tmp_path, "study", Secret(b"test"))) as tables:
        tables.store(Chunk(0, 0, 0, len(places), True, places, keys, values, places))
        for table, day, token, number, _ in (key.decode().split("/") for key in stored["changelog"]):
            numbers = range(int(number), int(number) + 1)
            [rows[table]] = tables.read(0, Table(table), day_number(date.fromisoformat(day)), token, numbers)
    for table in (Table.BLOCK_PHRASE_COUNTS, Table.DAY_PHRASE_COUNTS):
        assert WordCounts.from_bytes(rows[table]).counts.tolist() == [20] * 5
    spelled = Spellings.from_rows([rows[Table.PHRASE_SPELLINGS]]).spell(Vocabulary.from_bytes(rows[Table.PHRASES]))
    assert spelled.as_text() == stored["phrases"] == b"</s>\t40\n<s>\t40\n<s> red\t40\nred shoes\t40\nshoes </s>\t40\n"
    assert CookieTallies.from_bytes(zstd.decompress(rows[Table.TALLIES])).tallies.sum() == 40
    assert msgspec.msgpack.decode(rows[Table.LISTS]) == ["boots"]
    manifest = read_result(RESULTS[1], "results").vocabulary
    assert (manifest.phrases.text.sha256, manifest.base.sha256) == (
        checksum(stored["phrases"]),
        checksum(b"boots\t0\n"),
    )
