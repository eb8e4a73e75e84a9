"""The study of recent days in DuckDB: study_recent_duckdb.py LOG PLAN, as for study_duckdb.py.

The plan also has "ageing": [window, ages, threshold]. Each word that can pass a threshold gets a list of its running
totals by day, so that a window is one subtraction. That is the fastest form that we found.
"""

import json
import sys
from datetime import date

import duckdb

log, plan = sys.argv[1], json.loads(sys.argv[2])
thresholds, (window, ages, ageing_threshold) = plan["thresholds"], plan["ageing"]
origin = date.fromisoformat(min(first for first, _, _ in plan["trials"]))


def number(day):
    return (date.fromisoformat(day) - origin).days + 1


starts = {}
for first, last, [day] in plan["trials"]:
    starts.setdefault(day, []).append((first, last))
days = number(max(starts))
columns = "columns={cookie: 'VARCHAR', timestamp: 'VARCHAR', query: 'VARCHAR'}"
is_word = r"regexp_full_match(word, '\pL[\pL\pM\x{200C}\x{200D}]*') AND strlen(word) <= 255"

db = duckdb.connect()
db.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
db.execute(
    f"""CREATE TABLE log AS SELECT day, CASE WHEN day >= {number(min(starts))} THEN hash(cookie) END AS cookie, query
        FROM (SELECT (timestamp[:10]::DATE - DATE '{origin}' + 1)::SMALLINT AS day, cookie, query
              FROM read_csv($log, delim='\t', quote='', header=true, auto_detect=false, {columns}))""",
    {"log": log},
)
db.execute(
    """CREATE TABLE daily AS SELECT day, token, count(*)::INT AS n
       FROM (SELECT day, unnest(string_split(query, ' ')) AS token FROM log) GROUP BY ALL"""
)
db.execute(
    f"""CREATE TABLE words AS
        SELECT token, hash(word) AS word, sum(n) OVER (PARTITION BY word) >= {thresholds[0]} AS can_pass
        FROM (SELECT token, nfc_normalize(lower(token)) AS word, sum(n) AS n FROM daily GROUP BY token)
        WHERE {is_word}"""
)
db.execute(
    f"""CREATE TABLE totals AS SELECT word, list_prepend(0, list(total ORDER BY day)) AS t FROM (
            SELECT word, day, (sum(coalesce(n, 0)) OVER (PARTITION BY word ORDER BY day))::INT AS total
            FROM (SELECT DISTINCT word FROM words WHERE can_pass) CROSS JOIN range(1, {days + 1}) AS days(day)
            LEFT JOIN (SELECT word, day, sum(n) AS n FROM daily JOIN words USING (token) WHERE can_pass GROUP BY ALL)
            USING (word, day)) GROUP BY word"""
)
rows = []
for day, windows in starts.items():
    counts = ", ".join(f"t[{number(last) + 1}] - t[{number(first)}] AS n{i}" for i, (first, last) in enumerate(windows))
    db.execute(f"CREATE OR REPLACE TABLE counts AS SELECT word, {counts} FROM totals")
    pairs = [(i, threshold) for i in range(len(windows)) for threshold in thresholds]
    sizes = db.execute(f"SELECT {', '.join(f'count_if(n{i} >= {t})' for i, t in pairs)} FROM counts").fetchone()
    misses = ", ".join(f"count(*) - count_if(coalesce(n{i}, 0) >= {t}) AS m{i}_{t}" for i, t in pairs)
    sums = ", ".join(f"sum(m{i}_{t}), count_if(100 * m{i}_{t} <= words)" for i, t in pairs)
    words, cookies, *figures = db.execute(
        f"""SELECT sum(words), count(*), {sums} FROM (
                SELECT cookie, count(*) AS words, {misses}
                FROM (SELECT cookie, unnest(string_split(query, ' ')) AS token FROM log WHERE day = {number(day)})
                JOIN words USING (token) LEFT JOIN counts USING (word) GROUP BY cookie)"""
    ).fetchone()
    for j, (i, threshold) in enumerate(pairs):
        rows.append([*windows[i], day, threshold, sizes[j], words, figures[2 * j], cookies, figures[2 * j + 1]])
rates = ", ".join(
    f"1 - sum(n) FILTER (t[day - {age - 1}] - t[day - {age - 1 + window}] >= {ageing_threshold}) / sum(n)"
    for age in range(1, ages + 1)
)
freshness = db.execute(
    f"""SELECT {rates} FROM daily JOIN words USING (token) LEFT JOIN totals USING (word)
        WHERE day >= {number(min(starts))}"""
).fetchone()
print(json.dumps({"rows": sorted(rows), "freshness": freshness}))
