"""Tables whose folders hold more than their rows."""

import json
import struct
import sys
import zlib
from uuid import UUID

import polars as pl
import pytest
from deltalake import DeltaTable, write_deltalake

from tests.streams.logs.test_partitions import EVENTS, expected, figures, read
from voxfit_models.errors import VoxfitError

ROWS = pl.DataFrame(EVENTS).with_columns(dt=pl.col("timestamp").dt.date(), shop=pl.lit("a b/100%"))
KEPT = [event for event in EVENTS if event["cookie"] != "c3"]


def actions(table, kind):
    lines = (table / "_delta_log" / f"{0:020}.json").read_text().splitlines()
    return [action[kind] for action in map(json.loads, lines) if kind in action]


def commit(table, *changes):
    (table / "_delta_log" / f"{1:020}.json").write_text("\n".join(map(json.dumps, changes)))


def needing(feature):
    features = {"readerFeatures": [feature], "writerFeatures": [feature]}
    return {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}}


def delete_by_vector(table, file, rows):
    """As Databricks deletes: a Roaring bitmap of the rows, in a file named after a UUID of zeros."""
    bitmap = struct.pack(f"<IQIIIHHI{len(rows)}H", 1681511377, 1, 0, 12346, 1, 0, len(rows) - 1, 16, *rows)
    content = b"\1" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (table / f"deletion_vector_{UUID(int=0)}.bin").write_bytes(content)
    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1, "sizeInBytes": len(bitmap)}
    add = {"add": {**file, "deletionVector": {**vector, "cardinality": len(rows)}}}
    commit(table, needing("deletionVectors"), {"remove": {"path": file["path"], "dataChange": True}}, add)


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "lake" / "the 100% table"
    write_deltalake(path, ROWS, partition_by=["shop", "dt"])
    DeltaTable(path).delete("cookie = 'c3'")
    return path


def test_removed_files_do_not_count_however_the_table_is_named(table, monkeypatch):
    monkeypatch.chdir(table)
    for log in (table, table.parent, ".", list(table.iterdir()), list(table.glob("shop*/*/*")), "**/*.parquet"):
        assert read(log) == expected(KEPT)
    assert read(next(table.glob("*/dt=2024-02-20"))) == expected(KEPT[:7])


def test_a_checkpoint_stands_for_the_commits_before_it(table):
    DeltaTable(table).create_checkpoint()
    (table / "_delta_log" / f"{0:020}.json").unlink()
    assert read(table) == expected(KEPT)


def test_partition_columns_are_keys(table):
    assert read(table, where="shop = 'a b/100%' AND dt < '2024-02-21'", time_field="dt") == expected(KEPT[:7])
    results, rows = figures(table)
    assert results == figures(pl.DataFrame(KEPT))[0]
    assert rows < len(KEPT) / 2


def test_rows_that_were_appended_twice_and_a_column_that_came_later(tmp_path):
    write_deltalake(tmp_path, ROWS)
    write_deltalake(tmp_path, ROWS.with_columns(lang=pl.lit("en")), mode="append", schema_mode="merge")
    assert read(tmp_path) == expected(EVENTS * 2)
    assert read(tmp_path, where="lang = 'en'") == expected()


@pytest.mark.parametrize("keys", [None, ["shop"]])
def test_deletion_vectors(tmp_path, keys, monkeypatch):
    monkeypatch.setattr("voxfit_streams.logs.formats.tables.ROWS_READ_AT_ONCE", 50)
    write_deltalake(table := tmp_path / "a table", ROWS, partition_by=keys)
    delete_by_vector(table, *actions(table, "add"), range(3, len(EVENTS), 7))
    assert read(table) == expected(KEPT)


def test_column_mapping_is_refused(tmp_path):
    write_deltalake(tmp_path, ROWS)
    [metadata] = actions(tmp_path, "metaData")
    schema = json.loads(metadata["schemaString"])
    for number, field in enumerate(schema["fields"], 1):
        field["metadata"] = {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": field["name"]}
    metadata |= {"schemaString": json.dumps(schema), "configuration": {"delta.columnMapping.mode": "name"}}
    commit(tmp_path, needing("columnMapping"), {"metaData": metadata})
    with pytest.raises(VoxfitError, match="uses column mapping"):
        read(tmp_path)


def test_a_damaged_log_is_not_quoted(table):
    (table / "_delta_log" / f"{1:020}.json").write_text('{"add": "planted')
    with pytest.raises(VoxfitError, match="log of this Delta Lake table cannot be read") as error:
        read(table)
    assert "planted" not in str(error.value)


def test_a_file_that_the_log_lists_is_missing(table):
    for file in table.glob("*/dt=2024-02-20/*"):
        file.unlink()
    with pytest.raises(VoxfitError, match=r"dt=2024-02-20.*(?i:no such file)"):
        read(table)


def test_without_the_extra(table, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(VoxfitError, match=r"pip install 'voxfit\[delta\]'"):
        read(table)


@pytest.mark.parametrize(
    ("mark", "name"),
    [
        ("metadata/v3.metadata.json", "Iceberg"),
        (f"metadata/00001-{UUID(int=5)}.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
def test_other_kinds_of_table_are_refused(tmp_path, mark, name):
    for file in (tmp_path / mark, data := tmp_path / "data" / "dt=2024-02-20" / "0.parquet"):
        file.parent.mkdir(parents=True)
        ROWS.write_parquet(file)
    for log in (tmp_path, tmp_path / "data", data):
        with pytest.raises(VoxfitError, match=f"an Apache {name} table"):
            read(log)
