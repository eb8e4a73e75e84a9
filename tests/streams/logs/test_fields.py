"""Which fields are read, and what their values mean: alike in text files, tables and Kafka messages."""

import json
import logging
from uuid import UUID

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxfit_models.errors import VoxfitError
from voxfit_streams.crews.crew import Crew
from voxfit_streams.logs.messages import MessageParser, with_fields_of
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.reader import LogReader


def as_messages(rows):
    return [json.dumps(row).encode() for row in rows]


@pytest.fixture
def read(request, tmp_path):
    def events(rows, **options):
        rows, options, path = (
            [{"ts": "2011-10-04", "q": "x"} | row for row in rows],
            LogOptions(**options),
            tmp_path / "a",
        )
        if request.param == "kafka":
            return MessageParser(with_fields_of(as_messages(rows), options)).parse(as_messages(rows)).events
        table = pl.DataFrame(rows, infer_schema_length=None)
        {"csv": table.write_csv, "json": table.write_ndjson, "parquet": table.write_parquet}[request.param](path)
        [batch] = LogReader(path, options).batches()
        return batch.events

    return events


everywhere = pytest.mark.parametrize("read", ["csv", "json", "parquet", "kafka"], indirect=True)
nested = pytest.mark.parametrize("read", ["json", "parquet", "kafka"], indirect=True)


def rows_of(**columns):
    """A letter is a value, and a dot is none."""
    rows = zip(*columns.values(), strict=True)
    return [{name: value.strip(".") or None for name, value in zip(columns, row, strict=True)} for row in rows]


@everywhere
@pytest.mark.parametrize(
    ("columns", "chosen"),
    [
        ({"session_id": "123456", "customer_id": "aaabbc"}, "customer_id"),
        ({"sid": "123456", "visit_id": "123456", "Device ID": "aaabb."}, "Device ID"),
        ({"session_id": "123456", "hashed_email": "aaabbc"}, "hashed_email"),
        ({"cookie": "123456", "user_id": "aaabbc"}, "user_id"),
        ({"cookie": "112233", "user_id": "ababab"}, "user_id"),
        ({"cookie": "123456", "visitor_id": "aaabbc"}, "visitor_id"),
        ({"user_id": "123456", "account_id": "aaabbc"}, "account_id"),
        ({"visit_id": "123456", "session_id": "aaabbc"}, "session_id"),
        ({"userId": "..a...", "anonymousId": "111223"}, "anonymousId"),
        ({"user_id": "......", "user_pseudo_id": "111223", "session": "123456"}, "user_pseudo_id"),
        ({"session_id": "123456", "device": "mmmddd", "user_agent": "mmmddd"}, "session_id"),
        ({"userId": "aaa...", "anonymousId": "123456"}, None),
        ({"session_id": "123456", "user_id": "a....."}, None),
        ({"cookie": "123456", "account_id": "aaaaaa"}, None),
        ({"cookie": "112233", "device_id": "ababab"}, None),
    ],
)
def test_the_identifier_that_lives_longest_is_the_cookie(read, columns, chosen):
    if chosen:
        assert read(rows_of(**columns)).cookies.strings() == [value.strip(".") for value in columns[chosen]]
    else:
        with pytest.raises(VoxfitError, match="--cookie-field"):
            read(rows_of(**columns))


@nested
@pytest.mark.parametrize("user", [{"user": {"id": "a"}}, {"context": {"device": {"id": "a"}}}, {"p": {"userId": "a"}}])
def test_an_inner_user_wins_over_an_outer_session(read, user):
    assert read([{"session_id": "1"} | user, {"session_id": "2"} | user]).cookies.strings() == ["a", "a"]


@nested
def test_an_inner_user_wins_over_an_outer_device_unless_it_is_somebody_else(read):
    for outer, cookies in (("properties", ["a", "a"]), ("seller", ["1", "2"])):
        assert read([{"cookie": each, outer: {"user_id": "a"}} for each in "12"]).cookies.strings() == cookies


def test_the_logs_of_a_run_agree_on_the_cookie_and_it_is_announced_once(caplog, monkeypatch):
    caplog.set_level(logging.INFO, "voxfit_streams")
    logs = [
        pl.DataFrame({"user_id": users, "cookie": ["1", "2"], "ts": "2011-10-04", "q": query})
        for users, query in [(["a", "a"], "x"), (["a", None], "y")]
    ]
    assert [batch.events.cookies.strings() for batch in LogReader(logs, LogOptions()).batches()] == [
        ["a", "a"],
        ["a", ""],
    ]
    assert [line for line in caplog.messages if "Fields" in line] == ["Fields: cookie 'user_id', time 'ts', query 'q'."]
    with pytest.raises(VoxfitError, match="--cookie-field"):
        list(LogReader(logs[::-1], LogOptions()).batches())


@everywhere
def test_markers_are_no_cookie_and_no_query(read):
    markers = ["NULL", "null", "None", "\\N", "-", "undefined", "(not set)"]
    events = read(
        [{"cookie": text, "q": text} for text in [*markers, "nullah"]] + [{"cookie": "NULL"}, {"cookie": "\\N"}]
    )
    assert events.queries.strings() == ["null", "None", "-", "undefined", "(not set)", "nullah", "x", "x"]
    assert events.cookies.strings() == ["", "", "", "", "", "nullah", "", ""]


@everywhere
@pytest.mark.parametrize(
    "name", ["Event count", "count", "COUNT(*)", "Total Unique Searches", "freq", "n", "Impressions"]
)
def test_a_count_is_never_taken_for_one(read, name):
    rows = [{name: count} for count in (900, 0, 2)]
    with pytest.raises(VoxfitError, match="--count-field"):
        read(rows, no_cookies=True)
    assert read(rows, no_cookies=True, count_field=name).weights.tolist() == [900, 2]
    assert read(rows, no_cookies=True, count_field="none").weights is None


@everywhere
def test_counts_as_reports_write_them(read):
    rows = [{"searches": count} for count in ("1,200", "1\xa0200", "1200.0", "1200", "1.2e+03", "12,00")]
    with pytest.raises(VoxfitError, match="--count-field"):
        read(rows, no_cookies=True)
    assert read(rows, no_cookies=True, count_field="searches").weights.tolist() == [1200] * 5 + [12]


@pytest.mark.parametrize("count", ["1.200", "1.000", "-3", "2.5", "1e-1", "", "<10", "9" * 19])
def test_one_unreadable_count_fails_the_run(count):
    table = pl.DataFrame({"ts": "2011-10-04", "q": "x", "n": ["1"] * 999 + [count]})
    with pytest.raises(VoxfitError, match="line 1000: 1 row is without a whole number"):
        list(LogReader(table, LogOptions(no_cookies=True, count_field="n")).batches())


def test_a_report_with_a_title_and_a_total(tmp_path):
    (tmp_path / "log").write_text(
        '# ---\n# Report\n\nDate,Search term,Event count\n,,1300,Grand total\n2024-03-13,x,"1,300"\n'
    )
    [batch] = LogReader(tmp_path / "log", LogOptions(no_cookies=True, count_field="event count")).batches()
    assert batch.events.weights.tolist() == [1300]


@everywhere
def test_other_numbers_are_no_counts(read):
    assert read([{"result_count": 7, "num_results": 7, "PopularityScore": 7}], no_cookies=True).weights is None


@nested
def test_selectors_pick_from_lists_of_keys_and_values(read):
    def pairs(**values):
        return {"params": [{"value": {"text": text}, "key": key} for key, text in values.items()]}

    rows = [
        pairs(page='"]}', term='55" é', user="a"),
        pairs(user="b", term="y"),
        pairs(user="c", term="z"),
        pairs(page="1"),
    ]
    paths = {"query_field": "params[key=term].value.text", "cookie_field": "params[key='user'].value.text"}
    events = read(rows, where="\"params[key=user].value.text\" <> 'c'", **paths)
    assert (events.cookies.strings(), events.queries.strings()) == (["a", "b"], ['55" é', "y"])


texts = st.text('a"\\[]{}é', min_size=1, max_size=3)
items = st.fixed_dictionaries(
    {}, optional={"k": st.sampled_from("ab"), "v": texts, "inner": st.just([{"k": "a", "v": "no"}])}
)


@given(st.lists(st.lists(items | texts | st.just([{"k": "a", "v": "no"}])) | texts | items))
def test_a_selector_equals_a_plain_search(lists):
    def search(items):
        dicts = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
        return next((item.get("v") for item in dicts if item.get("k") == "a"), None)

    parser = MessageParser(LogOptions(query_field="p[k=a].v"))
    events = parser.parse(as_messages({"timestamp": "2011-10-04", "p": items} for items in lists)).events
    assert events.queries.strings() == list(filter(None, map(search, lists)))


@everywhere
def test_placeholders_are_no_cookie_and_a_float_is_its_whole_number(read):
    absent = ["NA", "N/A", "NaN", "(null)", "nil", "Anonymous", "guest", "UNKNOWN", "-1.0", str(UUID(int=0))]
    kept = ["0", "7", "7.0", "1.2.0", "a.0", ".0", "nadia"]
    cookies = read([{"cookie": text} for text in absent + kept]).cookies.strings()
    assert cookies == [""] * len(absent) + ["0", "7", "7", "1.2.0", "a.0", ".0", "nadia"]
    assert read([{"cookie": 7.0}, {"cookie": float("nan")}]).cookies.strings() == ["7", ""]


@everywhere
def test_a_user_of_zero_does_not_beat_the_device(read):
    rows = [{"user_id": max(0, n - 20), "cookie": f"c{n}"} for n in range(30)]
    assert read(rows).cookies.strings()[0] == "c0"


@everywhere
def test_a_session_does_not_win_beside_a_person_of_any_name(read):
    def visits(name, value=lambda n: f"p{n // 6}"):
        return [{"session_id": f"s{n // 2}", name: value(n)} for n in range(60)]

    for name in ("wp_user_id", "id_user", "usr_id", "remote_user", "idvisitor"):
        assert read(visits(name)).cookies.strings()[0] == "p0"
    for name in ("kunden_id", "login", "created_by", "ip", "shop_user", "browser_fingerprint"):
        with pytest.raises(VoxfitError, match="another field may stand for a person"):
            read(visits(name))
    for rows in (visits("city"), visits("user_agent"), visits("clicked", lambda n: f"p{n % 9}")):
        assert read(rows).cookies.strings()[0] == "s0"


@everywhere
def test_a_device_does_not_win_beside_a_person_of_any_name(read):
    def visits(name, value=lambda n: f"p{min(n // 2, 20)}"):
        return [{"cookie": f"c{n // 2}", name: value(n)} for n in range(60)]

    with pytest.raises(VoxfitError, match=r"would be a device, .*'kunden_id'\. .* or name 'cookie' if none does"):
        read(visits("kunden_id"))
    once_each = [{"cookie": f"c{n}", "clicked": f"p{n % 20}"} for n in range(60)]
    for rows in (visits("client_ip"), visits("markt", lambda n: f"p{n // 2 % 6}"), once_each):
        assert read(rows).cookies.strings()[0] == "c0"


def daily_logs(folder, days, **columns):
    """Each column is a function of the day and the row."""
    for day in range(days):
        rows = pl.int_range(6000, eager=True)
        table = {"ts": f"2011-10-0{day + 1}", "q": "x"} | {name: make(day, rows) for name, make in columns.items()}
        pl.DataFrame({name: values for name, values in table.items() if values is not False}).write_csv(
            folder / f"{day}.csv"
        )
    return folder


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("before", [False, None, "not yet"], ids=["absent", "empty", "constant"])
def test_a_person_is_noticed_in_a_later_file(tmp_path, monkeypatch, before, threads):
    monkeypatch.setattr("voxfit_streams.logs.reader.FEWEST_ROUTE_BYTES", 1000)
    logs = daily_logs(tmp_path, 5, cookie=lambda day, n: n // 2, kunde=lambda day, n: n // 4 if day == 4 else before)
    with pytest.raises(VoxfitError, match=r"4\.csv: the cookie would be a device"):
        LogReader(logs, LogOptions(), Crew(threads)).consume(0, lambda batches: list(batches)[:0])


def test_guests_are_noticed_in_a_later_file(tmp_path):
    logs = daily_logs(tmp_path, 4, user_id=lambda day, n: (n + 1) * (n % 2 if day == 3 else 1))
    assert [batch.events.cookies.strings().count("") for batch in LogReader(logs, LogOptions()).batches()] == [
        0,
        0,
        0,
        3000,
    ]


@pytest.mark.parametrize("read", ["csv", "json", "parquet"], indirect=True)
@pytest.mark.parametrize("options", [{}, {"cookie_field": "user_id"}])
def test_the_id_of_all_guests_is_no_cookie_and_the_first_users_is(read, options):
    def cookies(ids):
        return read([{"user_id": each} for each in ids], **options).cookies.strings()

    assert cookies([0] * 20 + [1, 2, 3, 4, 5, 6]) == [""] * 20 + list("123456")
    assert cookies([0, 0, 1, 2, 3, 4, 5, 6]) == list("00123456")


@everywhere
def test_the_only_number_of_a_report_is_asked_about(read):
    for name in ("doc_count", "f0_", "_col3", "qty", "Nombre", "query_total"):
        with pytest.raises(VoxfitError, match="--count-field"):
            read([{name: 10}], no_cookies=True)
    for other in ({"results": 3}, {"id": 3}, {"cookie": 3}, {"ctr": 0.5}, {"market": "de"}):
        assert read([other], no_cookies=True).weights is None


@pytest.mark.parametrize("cell", ["<1", "yes", "TRUE", "10-100", "1.2K", "✓", "n/a", "High", "rising fast"])
@pytest.mark.parametrize("time", ["2024-03-0{}", "2024-03-0{} 00:00:00+05:30", "2024-03-01T0{}:00:00Z"])
def test_the_headings_of_a_pivot_table_are_not_shown(tmp_path, cell, time):
    (tmp_path / "log").write_text(
        "date,planted,shoes\n" + "".join(f"{time.format(n)},{cell},{cell}\n" for n in "12"), "utf-8"
    )
    with pytest.raises(VoxfitError, match="2 not shown"):
        list(LogReader(tmp_path / "log", LogOptions()).batches())


@pytest.mark.parametrize("parameter", ["filter[q]", "filter%5Bq%5D", "filter%5bq%5d"])
def test_a_parameter_is_found_however_the_url_spells_it(tmp_path, parameter):
    line = f'::1 - - [13/Mar/2024:00:05:07 +0000] "GET /s?filter=no&{parameter}=a+b HTTP/1.1" 200 5\n'
    (tmp_path / "log").write_text(line)
    [batch] = LogReader(tmp_path / "log", LogOptions(cookie_field="host", query_field="filter[q]")).batches()
    assert batch.events.queries.strings() == ["a b"]


@pytest.mark.parametrize(
    "time",
    [
        "Wed Mar 13 00:05:00 UTC 2024",
        "2024-03-13T00:05:00Z[UTC]",
        "2024-03-13 00:05:00 +0000 UTC",
        "2024年03月13日 09:05",
    ],
)
def test_times_as_java_go_and_japanese_programs_write_them(time):
    log = pl.DataFrame({"cookie": "a", "ts": time, "q": "x"})
    [batch] = LogReader(log, LogOptions(timezone="Asia/Tokyo")).batches()
    assert batch.micros.tolist() == [1710288300 * 10**6]
