"""Logs as they are saved give the clean file's result, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
from datetime import UTC, datetime
from urllib.parse import quote, quote_plus

import polars as pl
import pytest
from xopen import xopen

from tests import vocabulary_oracle as oracle
from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.logs import blocks
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.where import Where
from voxfit_streams.replay.jobs import replay

LOG = oracle.small_log()
ROWS = [(cookie, datetime(day.year, day.month, day.day, 23, 30, tzinfo=UTC), query) for day, cookie, query in LOG]
NAMES = ["cookie", "timestamp", "query"]
RULES = Rules((15, 1), 2, normalizer="strict")


def delimited(separator=",", names=NAMES, time="%Y-%m-%dT%H:%M:%SZ", end="\n", rows=ROWS, **dialect):
    text = io.StringIO()
    dialect = dialect or ({"quoting": csv.QUOTE_NONE, "quotechar": None} if separator == "\t" else {})
    writer = csv.writer(text, delimiter=separator, lineterminator=end, **dialect)
    writer.writerows([names] * bool(names) + [(cookie, at.strftime(time), query) for cookie, at, query in rows])
    return text.getvalue()


def json_lines(shape, rows=ROWS):
    return "".join(json.dumps(shape(*row)) + "\n" for row in rows)


def plain(cookie, at, query):
    return dict(zip(NAMES, (cookie, at.isoformat(), query), strict=True))


def segment(cookie, at, query):
    times = dict.fromkeys(["timestamp", "sentAt", "receivedAt"], at.isoformat())
    context = {"page": {"search": "?q=x"}, "campaign": {"term": "ads"}}
    return {"anonymousId": cookie, "userId": None, **times, "context": context, "properties": {"query": query}}


def access_log(encode, line='{0} - - [{1:%d/%b/%Y:%H:%M:%S %z}] "GET /search?page=1&q={2} HTTP/1.1" 200 9 "-" "A b"\n'):
    picture = '::1 - - [04/Oct/2011:00:00:00 +0000] "GET /logo.png HTTP/1.1" 200 9 "http://a.example/?q=no" "A"\n'
    return "".join(line.format(cookie, at, encode(query)) + picture for cookie, at, query in ROWS)


AOL = "AnonID\tQuery\tQueryTime\tItemRank\tClickURL\n" + "".join(
    f"{cookie}\t{query}\t{at:%Y-%m-%d %H:%M:%S}{click}\n"
    for i, (cookie, at, query) in enumerate(ROWS)
    for click in ([""], ["\t\t"], ["\t1\thttp://a.example", "\t2\thttp://b.example"])[i % 3]
)
FORMS = {
    "csv": delimited(),
    "tsv": delimited("\t"),
    "semicolons, BOM and CRLF": "\ufeff" + delimited(";", end="\r\n"),
    "bars and CR": delimited("|", end="\r"),
    "all quoted tsv": delimited("\t", quoting=csv.QUOTE_ALL),
    "tsv from a spreadsheet": delimited("\t", quoting=csv.QUOTE_MINIMAL),
    "backslash quotes": delimited(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    "no queries, as databases write them": delimited() + "a,2011-10-09,NULL\na,2011-10-09,\\N\n",
    "json joined with cat": "\ufeff" + json_lines(plain, ROWS[:50]) + "\ufeff" + json_lines(plain, ROWS[50:]),
    "a count of results": json_lines(lambda *row: plain(*row) | {"hits": 7, "result_count": 7, "page": {"count": 7}}),
    "no final newline": delimited().rstrip(),
    "title and empty rows": "Search terms, October 2011\n\n,,\n" + delimited(end="\r").replace("\r", "\n,,\n\n"),
    "joined with cat": delimited(rows=ROWS[:50]) + delimited(rows=ROWS[50:]),
    "analytics headers": delimited(names=["Client ID", "Date", "Search Term"]),
    "short headers": delimited(names=["session_id", "TS", "q"]),
    "newest first": delimited(rows=ROWS[::-1]),
    "month names": delimited(time="%b %d, %Y %I:%M %p"),
    "mail dates": delimited(time="%a, %d %b %Y %H:%M:%S %z"),
    "json lines": json_lines(plain),
    "mixed epochs": json_lines(
        lambda c, at, q: {"cookie": c, "ts": int(at.timestamp()) * 1000 ** (len(q) % 4), "q": q}
    ),
    "json array": json.dumps([plain(*row) for row in ROWS]),
    "indented json array": json.dumps([plain(*row) for row in ROWS], indent=2),
    "indented objects": "\n".join(json.dumps(plain(*row), indent=2) for row in ROWS),
    "segment": json_lines(segment),
    "segment, server events first": '{"userId": "u", "timestamp": 1, "properties": {"query": ""}}\n' * 200
    + json_lines(segment),
}
FORMS_WITH_OPTIONS = {
    "no header": (delimited("\t", names=None), {"columns": "cookie,timestamp,query"}),
    "own names": (delimited(names=["A", "B", "C"]), {"cookie_field": "a", "time_field": "B", "query_field": "C"}),
    "day first": (delimited(time="%d/%m/%Y %H:%M:%S.%f"), {"time_format": "%d/%m/%Y %H:%M:%S.%f"}),
    "hours only": (delimited(time="%Y%m%d%H"), {"time_format": "%Y%m%d%H"}),
    "wall clock": (delimited(time="%Y-%m-%d %H:%M"), {"timezone": "Asia/Tokyo"}),
    "utf-16": (delimited(), {"encoding": "utf-16"}),
    "cp1252": (delimited(), {"encoding": "cp1252"}),
    "aol": (AOL, {"distinct": True}),
    "aol, first clicks": (AOL, {"where": "ItemRank IS NULL OR ItemRank = 1"}),
    "a zone's name": (delimited(time="%d %b %Y %H:%M UTC"), {"time_format": "%d %b %Y %H:%M %Z"}),
    "access log of several sites": (
        access_log(quote).replace("user", "shop.example:443 user").replace("::1", "shop.example:80 ::1"),
        {"cookie_field": "host"},
    ),
    "access log, plus": (access_log(quote_plus), {"cookie_field": "host"}),
    "access log, percent": (
        access_log(quote, '::1 - {0} [{1:%d/%b/%Y:%H:%M:%S %z}] "GET /?q={2} HTTP/2" 200 9\n'),
        {"cookie_field": "user", "where": "status = 200"},
    ),
    "access log behind proxies": (
        access_log(quote).replace(" - - [", ", 10.0.0.1, ::1 - - [", 60).replace(" - - [", ",10.0.0.2 - - [", 120),
        {"cookie_field": "host"},
    ),
    "access log of nginx": (
        access_log(
            quote, '::1 - - [{1:%d/%b/%Y:%H:%M:%S %z}] "GET /?q={2} HTTP/2" 200 9 "-" "A, b" "{0}:{1:%d}, ::2"\n'
        ),
        {"cookie_field": "forwarded"},
    ),
    "access log in cp1252": (
        access_log(lambda query: quote(query, encoding="cp1252")),
        {"cookie_field": "host", "encoding": "cp1252"},
    ),
    "access log in utf-16": (access_log(quote), {"cookie_field": "host", "encoding": "utf-16"}),
    "epochs, by name": (
        json_lines(lambda c, at, q: plain(c, at, q) | {"timestamp": int(at.timestamp())}),
        {"time_format": "%s"},
    ),
    "filtered": (
        json_lines(lambda *row: plain(*row) | {"by": {"bot": False, "rank": 10}})
        + json_lines(lambda *row: plain(*row) | {"by": {"bot": True, "rank": 10}})
        + json_lines(lambda *row: plain(*row) | {"by": {"bot": False, "rank": 9}}),
        {"where": "NOT by.bot AND by.rank > 9.5"},
    ),
}


def figures(log, **options):
    findings = replay(log, rules=RULES, options=LogOptions(**options))
    assert findings.account.rejected == 0
    return [(row.test_day, oracle.figures(row.vocabulary_size, row.score)) for row in findings.results]


DAYS = sorted({day for day, _, _ in LOG})
CLEAN = [(DAYS[2], oracle.score(LOG, DAYS[2], oracle.vocabulary(LOG, *DAYS[:2], t, 2))) for t in RULES.thresholds]


@pytest.mark.parametrize("block_bytes", [700, blocks.BLOCK_BYTES])
@pytest.mark.parametrize("form", [*FORMS, *FORMS_WITH_OPTIONS])
def test_each_form_gives_the_clean_result(form, block_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
    text, options = FORMS_WITH_OPTIONS.get(form) or (FORMS[form], {})
    (tmp_path / "log.txt").write_bytes(text.encode(options.get("encoding", "utf-8")))
    assert figures(tmp_path / "log.txt", **options) == CLEAN


@pytest.mark.parametrize("suffix", ["gz", "zst", "xz", "bz2"])
def test_compressed_logs_are_read_unless_truncated(suffix, tmp_path):
    path = tmp_path / f"log.txt.{suffix}"
    with xopen(path, "wt", threads=0) as file:
        file.write(AOL)
    assert figures(path, distinct=True) == CLEAN
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(VoxfitError, match=f"log.txt.{suffix}: the file is truncated"):
        figures(path)


@pytest.mark.parametrize("library", [gzip, lzma, bz2])
@pytest.mark.parametrize("padding", [b"", bytes(8)])
def test_compressed_files_that_were_joined_are_read_to_the_end(library, padding, tmp_path):
    first, second = (library.compress(delimited(rows=rows).encode()) for rows in (ROWS[:50], ROWS[50:]))
    (tmp_path / "log").write_bytes(first + padding + second + padding)
    assert figures(tmp_path / "log") == CLEAN
    (tmp_path / "log").write_bytes(first + padding + b"x" + second[1:])
    with pytest.raises(VoxfitError, match="damaged"):
        figures(tmp_path / "log")


def test_a_copy_of_a_log_is_read_once(tmp_path):
    for name in ("day.csv", "day.csv.gz", "backup.xz"):
        with xopen(tmp_path / name, "wt", threads=0) as file:
            file.write(delimited())
    assert figures(tmp_path) == CLEAN
    (tmp_path / "earlier.jsonl").write_text(json_lines(plain, ROWS[:30]))
    with pytest.raises(VoxfitError, match=r"earlier\.jsonl: it starts with the same events as .*backup\.xz"):
        figures(tmp_path)


def test_short_logs_without_cookies_may_be_equal(tmp_path):
    for name in ("north.csv", "south.csv"):
        (tmp_path / name).write_text("date,query\n2011-10-04,a\n2011-10-05,a\n")
    assert replay(tmp_path, options=LogOptions(no_cookies=True)).account.rows == 4


def test_our_own_output_is_no_log_but_a_log_of_the_same_name_is(voxfit, tmp_path):
    (tmp_path / "vocabulary_log.txt").write_text(delimited())
    voxfit("replay", tmp_path, "--out", tmp_path)
    assert (tmp_path / "results.csv").exists() and figures(tmp_path) == CLEAN


def test_a_bad_byte_costs_its_row_only_in_a_field_that_is_read(tmp_path):
    forms = [
        delimited(names=[*NAMES, "agent"], end="\r").replace("\r", ",BAD\n"),
        json_lines(lambda *row: plain(*row) | {"agent": "BAD"}),
        access_log(quote).replace("A b", "BAD"),
    ]
    for text in forms:
        (tmp_path / "log").write_bytes(text.encode().replace(b"BAD", b"\xe9"))
        assert figures(tmp_path / "log", **({"cookie_field": "host"} if "GET" in text else {})) == CLEAN
    (tmp_path / "log").write_bytes(delimited().encode() + b"a,2011-10-04,caf\xe9\n" * 2)
    [warning] = replay(tmp_path / "log", options=LogOptions(max_rejected=0.1)).account.warnings()
    assert "2 rows are undecodable" in warning and "--encoding" not in warning


def test_a_folder_of_mixed_formats(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "a.csv").write_text(delimited(rows=ROWS[100:]))
    (tmp_path / "inner/b.jsonl").write_text(json_lines(plain, ROWS[:50]))
    pl.DataFrame(ROWS[50:100], NAMES, orient="row").write_parquet(tmp_path / "c[1].parquet")
    for name, text in {"_SUCCESS": "done", "README.md": "# Logs", "empty.csv": "", "empty.json": "[]"}.items():
        (tmp_path / name).write_text(text)
    assert figures([tmp_path, tmp_path / "a.csv"]) == CLEAN


def test_polars_and_arrow_tables():
    table = pl.DataFrame(ROWS, NAMES, orient="row")
    assert figures(table) == figures(table.lazy()) == figures(table.to_arrow()) == CLEAN
    retyped = table.select(
        pl.col("cookie").str.tail(1).cast(int), pl.col("timestamp").dt.date(), pl.struct("query").alias("properties")
    )
    assert figures(retyped) == figures(table.with_columns(pl.col("timestamp").dt.epoch("ms"))) == CLEAN


def test_days_follow_the_time_zone():
    table = pl.DataFrame(ROWS, NAMES, orient="row")
    assert [(day.day, found) for day, found in figures(table, timezone="Asia/Tokyo")] == [(7, f) for _, f in CLEAN]


def test_a_date_that_can_only_be_month_first_is_read(tmp_path):
    (tmp_path / "log.csv").write_text("cookie,date,query\na,10/12/2011,x\nb,10/13/2011,x\n")
    assert str(figures(tmp_path / "log.csv")[0][0]) == "2011-10-13"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (delimited(names=["cookie", "timestamp", "words"]), {}, "'cookie', 'timestamp', 'words'.*--query-field"),
        (delimited(names=["A", "B", "C"]), {}, "'A', 'B', 'C'.*--query-field"),
        (delimited(names=["who", "timestamp", "query"]), {}, "--cookie-field, or pass --no-cookies"),
        (delimited(names=["cookie", "q", "query", "ts"]), {}, "could be the query: 'q', 'query'"),
        (json_lines(plain), {"time_field": "at"}, "no field 'at'.*--time-field"),
        (delimited(names=None), {}, "no header.*--columns"),
        (delimited(time="%d/%m/%Y"), {}, "ambiguous.*--time-format '%d/%m/%Y' or '%m/%d/%Y'"),
        (delimited(time="%y%m%d%H%M%S"), {}, "line 2, 3.*--time-format"),
        (delimited(time="%d/%m/%y"), {}, "--time-format"),
        (delimited().encode("utf-16"), {}, "--encoding utf-16"),
        (delimited().encode("utf-16-le"), {}, "--encoding"),
        (delimited().encode("cp1252"), {}, "line 4, .*undecodable.*--encoding"),
        (
            delimited(rows=ROWS[:9]) + "a,2011-10-04," + "x" * 9_000_000 + "\nb,2011-10-05,y",
            {},
            "line 11: .*over 1 MiB",
        ),
        (FORMS["json array"][:-30], {}, "cut off"),
        ("// a comment\n" + FORMS["indented json array"], {}, "no header"),
        ("a\t2011-10-04\tx\nuser0\t2011-10-04\tpizza, date, search, me\n", {}, "no header"),
        ("user0,,pizza\nb,2011-10-04,x\n", {}, "no header"),
        (
            '{"searches": {"user0": {"ts": 1, "q": "x"}, "user1": {"ts": 1, "q": "x"}}}',
            {},
            "could be the query: 2 not shown",
        ),
        ('{"rows": [{"cookie": "user0", "ts": 1, "q": "pizza"}]}', {}, "no JSON events"),
        (delimited() + delimited(names=NAMES[::-1]), {}, "header comes again"),
        (delimited(time="%d %b %Y %H:%M PDT"), {"time_format": "%d %b %Y %H:%M %Z"}, "readable time"),
        (delimited(), {"where": "cookie > query"}, "would order 'cookie' as text"),
        (b"PAR1 and no more", {}, "truncated or damaged"),
        (b"PK\x03\x04", {}, "workbook"),
        (b"Obj\x01\x04\x16avro.schema", {}, "the Avro file is truncated"),
        (b"ORC\n\x0b\n\x03\0\0", {"encoding": "cp1252"}, "an ORC file"),
        (pl.DataFrame({"q": ["pizza"]}).write_ipc(None).getvalue(), {}, "Feather"),
        (delimited(time="%Y%m%d%H").replace("2011", "2024"), {}, "--time-format %Y%m%d%H for dates"),
        (delimited(time="%Y%m%d%H"), {}, "--time-format %Y%m%d%H for dates"),
        (delimited(time="%Y%m%d%H%M%S00"), {}, "dates without separators"),
        ("cookie,ts,q\na,9709161054,pizza\n", {}, "--time-format %y%m%d%H%M"),
        ("user0\tpizza\nuser1\tworld cup 2022\n", {}, "no header"),
        ("pizza\tNULL\tpizza hut\nb\t2011-10-04\tx\n", {}, "3 not shown"),
        ("user0\tunknown\tpizza\nb\t2011-10-04\tx\n", {}, "3 not shown"),
        ("user0\tdate\tpizza\nb\tx\tred shoes\n", {}, "no header"),
        ("date,pizza,pizza hut\n2011-10-04,1,2\n", {}, "'date' and 2 not shown"),
        ('{"date": "2011-10-04", "searches": {"pizza": 1, "pizza hut": "2"}}\n' * 9, {}, "'date' and 2 not shown"),
        ('{"date": "2011-10-04", "pizza": 1}\n' * 9, {"query_field": "x"}, "'date' and 1 not shown"),
        ('{"user0": "pizza", "date": "2011-10-04"}\n', {}, "'date' and 1 not shown"),
        ('{"user0": {"when": "2011-10-04", "typed": "pizza"}}\n' * 9, {}, "2 not shown"),
        ('{"when": "2011-10-04", "needle": "pizza"}\n' * 3, {}, "'when', 'needle'"),
        (delimited(names=["Besucher", "Zeit", "Suchbegriff"]), {}, "'Besucher', 'Zeit', 'Suchbegriff'"),
        (access_log(quote), {}, "--cookie-field user or host"),
        (access_log(quote), {"cookie_field": "user"}, "No query has a cookie"),
        (delimited(), {"where": "lang = 'en'"}, "--where names 'lang'"),
        (json_lines(plain), {"where": "lang IS NULL"}, "--where names 'lang'"),
        (delimited(), {"where": "cookie = "}, "--where is not a condition"),
        (delimited(rows=[]), {}, "no queries"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 70 else "",
)
def test_bad_input_is_explained_without_its_content(content, options, message, tmp_path):
    (tmp_path / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(VoxfitError, match=message) as error:
        figures(tmp_path / "log", **options)
    assert "pizza" not in str(error.value) and "user0" not in str(error.value)


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_LINE_BYTES", 5 << 20)
    (tmp_path / "log").write_text(delimited() + "x" * (20 << 20))
    with pytest.raises(VoxfitError, match="a line is longer than 5 MiB"):
        figures(tmp_path / "log")


def test_rejected_rows_are_counted_by_reason_and_line(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 500)
    rows = [b'a,2011-10-04,"two\nlines"', b"short", b"a,2011-10-04,\xff", b"a,never,x", b"a,never,"]
    (tmp_path / "log").write_bytes(b"Title\n" + delimited().encode() + b"\n".join(rows))
    account = replay(tmp_path / "log", options=LogOptions(max_rejected=0.05)).account
    assert (account.rows, account.empty, account.rejected) == (len(ROWS) + 5, 1, 3)
    lines = {reason: line - len(ROWS) for reason, [(_, line)] in account.places.items()}
    assert lines == {"malformed": 5, "undecodable": 6, "bad_time": 7}


@pytest.mark.parametrize(
    ("condition", "kept", "dropped"),
    [
        ("x >= '2011-10-13 12:00:00'", "2011-10-13T12:00:00Z", "2011-10-13T13:59:59+02:00"),
        ("x BETWEEN DATE '2011-10-13' AND '2011-10-14'", "2011-10-13 00:00:00.000000", "1317686400"),
        ("x LIKE '2011-10-13%'", "2011-10-13T12", "2011-10-14"),
        ("x = 1234567890123456789", "1234567890123456789", "1234567890123456788"),
        ("x IS NOT TRUE", "f", "t"),
        ("x IN (200, 304) AND NOT x = 5", "304", "-"),
        ("CAST(x AS INT) + 1 = 3", "2", "n/a"),
        ("x::DOUBLE > 1", "2", "n/a"),
        ("CAST(x AS TINYINT) > 1", "2", "300"),
        ("DATE(x, '%d/%m/%Y') = DATE '2011-10-13'", "13/10/2011", "n/a"),
        ("9 < x", "10", "9"),
        ("x > -1 - 1", "-1", "-3"),
        ("x * 2 > 19", "10", "9"),
        ("x", "yes", "0"),
        ("a.b.c.d = 1.5", "1.50", "1"),
        ("\"Page Path\" = '5'", "5", "5.0"),
        ("x NOT IN ('2011-10-13', '2011-10-14')", "2011-10-15", "2011-10-13T00:00Z"),
        ("x < TIMESTAMP '2011-10-13 12:00:00'", "2011-10-13T11:00Z", "2011-10-13T12:00Z"),
        ("x NOT BETWEEN 2 AND 10", "11", "9"),
        ("x IN (1234567890123456789, 5)", "1234567890123456789", "1234567890123456788"),
        ("CASE WHEN x THEN 1 ELSE 0 END = 1", "t", "f"),
        ("LENGTH(x) > 1 AND x <> 'a = 5'", "en", "e"),
    ],
)
def test_where_reads_a_field_as_what_it_is_compared_with(condition, kept, dropped):
    assert Where(condition).holds([Texts.of([kept, dropped])], 2).tolist() == [True, False]
