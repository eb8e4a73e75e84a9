"""Our scanners against the standard library's parsers, on valid input and on fuzz."""

import csv
import io
import json
import re
from datetime import UTC, datetime, timedelta, timezone
from urllib.parse import quote_plus

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxfit_models.vocabulary.events import Texts, padded
from voxfit_streams.logs.blocks import blocks
from voxfit_streams.logs.columns import series_of, texts_of
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.formats.access_log import AccessLog
from voxfit_streams.logs.formats.delimited import Delimited
from voxfit_streams.logs.formats.json_documents import OneObjectALine
from voxfit_streams.logs.formats.json_fields import JsonFields
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.records import BLANK, GOOD, MALFORMED
from voxfit_streams.logs.scanning import is_utf8
from voxfit_streams.logs.times import parse_standard

MANY = settings(max_examples=500)
SPACES = "".join(filter(str.isspace, map(chr, range(128))))
NAMES = ["cookie", "time", "query"]
CSV = Delimited(",", NAMES, NAMES)
TSV = Delimited("\t", NAMES, NAMES)
ACCESS = AccessLog(False, "utf-8", FieldChooser(LogOptions(cookie_field="user"), ["status", "path"]))


def scan(layout, content, block_bytes=1 << 16):
    """(line, status, fields) of each row; a row that is not good has no fields."""
    rows, first = [], 0
    for block in blocks(io.BytesIO(content), layout.whole_rows, block_bytes):
        records = layout.scan(*block)
        for row, (line, status) in enumerate(zip(records.lines.tolist(), records.status.tolist(), strict=True)):
            fields = [field.take([row]).strings()[0] for field in records.fields] if status == GOOD else None
            rows.append((first + line, status, fields))
        first += records.line_count
    return rows


def mutated(valid):
    """Valid bytes with a few pieces cut out or put in."""
    edits = st.tuples(
        st.integers(0, 200), st.integers(0, 2), st.sampled_from([b"", *(bytes([b]) for b in b'"\\,:{}[]u0e-. \xff')])
    )

    def edit(content, changes):
        for place, cut, inserted in changes:
            place %= len(content) + 1
            content = content[:place] + inserted + content[place + cut :]
        return content

    return st.builds(edit, valid, st.lists(edits, max_size=2))


@MANY
@given(
    st.integers(0, 130),
    st.lists(st.sampled_from(b"a\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xdf\xe0\xe1\xed\xf0\xf4\xf5"), max_size=4),
    st.text(),
)
def test_utf8_check_equals_pythons(lead, suspects, text):
    content = b"a" * lead + bytes(suspects) + text.encode()
    valid = content.decode(errors="ignore").encode() == content
    assert is_utf8(padded(content + b"\x80"), 0, len(content)) == valid


cells = st.text('ab é,"\n\r;', max_size=6) | st.text("ab", min_size=60, max_size=140)


@MANY
@given(
    st.lists(st.tuples(cells, cells, cells)), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.integers(1, 300)
)
def test_csv_equals_the_csv_module_at_any_block_size(rows, quoting, block_bytes):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows(rows)
    trimmed = [[cell.strip(SPACES) for cell in row] for row in rows]
    found = [fields for _, status, fields in scan(CSV, text.getvalue().encode(), block_bytes) if status != BLANK]
    assert found == [row for row in trimmed if any(row)]


@MANY
@given(st.lists(st.tuples(cells | st.text('a\t"'), st.just("2011-10-04"), cells)), st.integers(1, 300))
def test_tsv_from_a_spreadsheet_equals_the_csv_module(rows, block_bytes):
    text = io.StringIO()
    csv.writer(text, dialect="excel-tab").writerows(rows)
    found = [fields for _, _, fields in scan(TSV, text.getvalue().encode(), block_bytes)]
    assert found == [[cell.strip(SPACES) for cell in row] for row in rows]


@MANY
@given(st.lists(st.text('ab "', max_size=5)), st.integers(0, 2), st.integers(1, 100))
def test_quotes_typed_into_a_tsv_never_cost_a_row(queries, column, block_bytes):
    def meant(query):
        is_quoted = re.fullmatch('"([^"]|"")*"', query)
        return query[1:-1].replace('""', '"').strip() if is_quoted else query.strip()

    def row(query):
        return [*["a", "2011-10-04"][:column], query, *["a", "2011-10-04"][column:]]

    content = "".join("\t".join(row(query)) + "\n" for query in queries).encode()
    assert [fields for _, _, fields in scan(TSV, content, block_bytes)] == [row(meant(query)) for query in queries]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (r'"55\" tv"', '55" tv'),
        (r'"tv 55\""', 'tv 55"'),
        (r'"a\", \"b\\"', 'a", "b\\'),
        (r'"c:\"', "c:\\"),
        (r'"a\""b"', r"a\"b"),
    ],
)
def test_a_backslash_escapes_a_quote_only_where_that_makes_sense(cell, text):
    assert [fields for _, _, fields in scan(CSV, f'{cell},t,"x"\n'.encode() * 2)] == [[text, "t", "x"]] * 2


def test_typed_quotes_do_not_swallow_the_rows_between_them():
    rows = scan(CSV, b'a,2011-10-04,"x\nb,2011-10-04,y\nc,2011-10-04,42"\nd,2011-10-04,"x, 1,\ny, 2,\nz"\n')
    assert [fields and fields[2] for _, _, fields in rows] == [None, "y", '42"', "x, 1,\ny, 2,\nz"]


@settings(max_examples=1500)
@given(
    st.lists(st.sampled_from([b"a", b",", b",", b'"', b"\n", b"\r", b" ", b"\xff", b"\\", b",20111004,"])).map(
        b"".join
    ),
    st.integers(1, 20),
)
def test_any_bytes_scan_alike_at_any_block_size(content, block_bytes):
    assert scan(CSV, content, block_bytes) == scan(CSV, content)
    assert scan(TSV, content.replace(b",", b"\t"), block_bytes) == scan(TSV, content.replace(b",", b"\t"))


def test_a_stray_quote_costs_only_its_own_line():
    rows = scan(CSV, b'a,b,"open\nc,d,e\nf,g,"two\nlines"\nh,i\nj,k,l,m\nn,o,5" disk,,\n')
    assert [(line, status) for line, status, _ in rows if status != GOOD] == [
        (0, MALFORMED),
        (4, MALFORMED),
        (5, MALFORMED),
    ]
    assert [fields[2] for _, _, fields in rows if fields] == ["e", "two\nlines", '5" disk']


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("xé", max_size=2), inner, max_size=3),
    max_leaves=6,
)
objects = st.fixed_dictionaries(
    {}, optional={"c": st.text(), "other": values, "p": st.fixed_dictionaries({"z": values, "a long é key": st.text()})}
)
lines = st.builds(lambda value, escaped: json.dumps(value, ensure_ascii=escaped).encode(), objects, st.booleans())
PATHS = JsonFields(["c", "t", "p.a long é key"], plain=3)


@MANY
@given(objects, st.booleans())
def test_json_values_equal_the_json_modules(value, escaped):
    expected = [value.get("c", ""), "", value.get("p", {}).get("a long é key", "")]
    found = scan(PATHS, json.dumps(value, ensure_ascii=escaped).encode())
    assert found == [(0, GOOD, [text.strip(SPACES) for text in expected])]


@settings(max_examples=1500)
@given(mutated(lines))
def test_json_is_accepted_exactly_when_the_json_module_accepts_it(line):
    try:
        valid = isinstance(json.loads(line.decode(errors="replace")), dict)
    except ValueError:
        valid = False
    assert [status == GOOD for _, status, _ in scan(JsonFields(["no", "such", "keys"], plain=3), line + b"\n")] == [
        valid
    ]


@pytest.mark.parametrize("line", [b'{"c": true}', b'{"c": ["a"]}', b'{"x":' + b"[" * 100_000 + b"]" * 100_000 + b"}"])
def test_json_of_the_wrong_shape_is_malformed(line):
    assert scan(PATHS, line) == [(0, MALFORMED, None)]


@given(st.lists(objects), st.sampled_from([None, 2]), st.booleans(), st.integers(1, 50))
def test_documents_become_one_object_a_line(items, indent, in_array, buffer_size):
    text = (
        json.dumps(items, indent=indent) if in_array else "\n".join(json.dumps(item, indent=indent) for item in items)
    )
    reframed = OneObjectALine(io.BytesIO(text.encode()), in_array)
    content = b"".join(iter(lambda: reframed.read(buffer_size), b""))
    assert [json.loads(line) for line in content.split(b"\n") if line.strip()] == items


def access_line(query):
    request = f"GET /s?aq=x&q={quote_plus(query)}&q=again HTTP/1.1"
    return f'::1 - ann [10/Oct/2011:13:55:36 -0700] "{request}" 200 5 "http://a.example/?q=referrer" "Agent"'.encode()


@given(st.text())
def test_access_log_queries_are_decoded(query):
    fields = ["ann", "10/Oct/2011:13:55:36 -0700", query.strip(SPACES), "", "200", "/s"]
    assert scan(ACCESS, access_line(query)) == [(0, GOOD, fields)]


@MANY
@given(mutated(st.text(max_size=3).map(access_line)), st.integers(0, 120))
def test_a_damaged_access_line_does_not_touch_the_next(line, length):
    assert scan(ACCESS, line[:length] + b"\n" + access_line("pizza"))[1][2][2] == "pizza"


def parsed(*texts):
    times = parse_standard(Texts.of(texts))
    return [(int(micros), bool(zoned)) if valid else None for micros, zoned, valid in zip(*times, strict=True)]


def micros_of(moment):
    return (moment - datetime(1970, 1, 1, tzinfo=moment.tzinfo and UTC)) // timedelta(microseconds=1)


zones = st.none() | st.integers(-1439, 1439).map(lambda minutes: timezone(timedelta(minutes=minutes)))


@MANY
@given(st.lists(st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1), timezones=zones)), st.sampled_from("T "))
def test_iso_times_equal_the_datetime_modules(moments, gap):
    assert parsed(*(m.isoformat(gap) for m in moments * 2)) == [(micros_of(m), bool(m.tzinfo)) for m in moments * 2]


def test_spellings_of_one_moment():
    epochs = ["1317731400", "1317731400000", "1317731400000000", "1317731400000000000", "1317731400.000"]
    written = ["2011-10-04T12:30Z", "20111004T123000Z", "2011-10-04 12:30:00 UTC", "2011/10/4 5:30:00,0 -0700"]
    assert set(parsed(*epochs, *written, "2011-10-04T14:30+02")) == {(1317731400 * 10**6, True)}


def test_what_is_not_a_time():
    numbers = ["", "970916105432", "20111004", "131773140", "1.3e9", "-1317731400", "1" * 20, "04/10/2011"]
    dates = ["2011-02-29", "2011-13-01", "2011-10-04T25:00", "2011-10-04T", "2011-10-04 1:00 PM", "2011-10-041"]
    assert set(parsed(*numbers, *dates, "2011-10-04 12:00 EST")) == {None}


@MANY
@given(st.lists(mutated(st.just(b"2011-10-04T12:30:00.5+02:00")), max_size=5))
def test_a_time_does_not_depend_on_its_neighbours(texts):
    together = np.stack(parse_standard(Texts.of_bytes(texts)), axis=1).tolist()
    assert together == [np.stack(parse_standard(Texts.of_bytes([text])), axis=1).tolist()[0] for text in texts]


@given(st.lists(st.none() | st.text() | st.text("ab ", min_size=50, max_size=200)), st.integers(0, 3))
def test_a_polars_column_survives_the_way_to_spans_and_back(values, skipped):
    column = pl.concat([pl.Series(values, dtype=pl.String)] * 2, rechunk=False)[skipped:]
    assert series_of(texts_of(column)).to_list() == [value and value.strip(SPACES) for value in column]


def test_long_and_repeated_values_of_a_column_in_chunks_keep_their_text():
    values = pl.Series([None, "", " a ", "b" * 12, "c" * 13, " " + "d" * 40, "e" * 5000 + " "])
    rows = np.random.default_rng(0).integers(0, len(values), 300).repeat(3)
    column = pl.concat([values.gather(some)[1:] for some in np.split(rows, 3)], rechunk=False)
    assert series_of(texts_of(column)).to_list() == [value and value.strip() for value in column]


def test_a_long_run_of_plain_rows_ends_at_any_row_that_is_not():
    for odd in range(250, 262):
        lines = [f" c{row}\t{row}\tq {row} \r" if row != odd else " \t\t" for row in range(600)]
        text = "\n".join([*lines, ""]).encode()
        records = Delimited("\t", [*"ctq"], [*"ctq", None]).scan(padded(text), len(text))
        queries = records.fields[2].take(records.status == GOOD).strings()
        assert queries == [f"q {row}" for row in range(600) if row != odd]
