"""Each sample was written by the format in its name, and must open in every later release."""

import contextlib
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import Secret
from voxfit_streams.kafka.protocol.journal import LedgerReader
from voxfit_streams.kafka.protocol.log import Chunk
from voxfit_streams.kafka.protocol.outputs import checksum, from_text, read_result
from voxfit_streams.kafka.protocol.rows import Table
from voxfit_streams.kafka.protocol.spellings import Spellings
from voxfit_streams.kafka.runtime.tables import WindowedTables
from voxfit_streams.kafka.status import Status

SAMPLES = Path(__file__).with_name("samples")
LEDGERS = {version: (SAMPLES / f"ledger-{version}.jsonl").read_bytes().splitlines() for version in (1, 2)}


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


@given(st.sampled_from(LEDGERS[1] + LEDGERS[2]), st.integers(0, 999), st.binary(max_size=4))
def test_a_damaged_entry_is_read_or_refused(entry, place, noise):
    place %= len(entry)
    with contextlib.suppress(VoxfitError):
        (reader := LedgerReader("ledger")).read(5, entry[:place] + noise + entry[place + 1 :])
        assert reader.position == 6
