"""The vocabulary study in DuckDB: study_duckdb.py LOG PLAN, with the plan and the rows as JSON.

The plan is {"thresholds": [...], "trials": [[first training day, last training day, [test days]], ...]}.
Tokens are grouped before they are normalised, which is the fastest form that we found.
"""

import json
import sys

import duckdb

log, plan = sys.argv[1], json.loads(sys.argv[2])
thresholds, trials = plan["thresholds"], plan["trials"]
columns = "columns={cookie: 'VARCHAR', timestamp: 'VARCHAR', query: 'VARCHAR'}"
source = {
    "tsv": f"read_csv($log, delim='\t', quote='', header=true, auto_detect=false, {columns})",
    "jsonl": f"read_ndjson($log, {columns})",
    "parquet": "read_parquet($log)",
}[log.rsplit(".", 1)[1]]
test_days = sorted({day for _, _, days in trials for day in days})
tested = f"day IN ({', '.join(map(repr, test_days))})"
trained = " OR ".join(f"day BETWEEN '{first}' AND '{last}'" for first, last, _ in trials)
window_counts = ", ".join(
    f"count(*) FILTER (day BETWEEN '{first}' AND '{last}') AS n{i}" if len(trials) > 1 else "count(*) AS n0"
    for i, (first, last, _) in enumerate(trials)
)
is_word = r"regexp_full_match(word, '\pL[\pL\pM\x{200C}\x{200D}]*') AND strlen(word) <= 255"

db = duckdb.connect()
db.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
db.execute(
    f"""CREATE TABLE log AS SELECT day, CASE WHEN {tested} THEN cookie END AS cookie, query
        FROM (SELECT timestamp[:10] AS day, cookie, query FROM {source}) WHERE {tested} OR {trained}""",
    {"log": log},
)
db.execute(
    f"""CREATE TABLE counts AS SELECT word, {", ".join(f"sum(n{i})::BIGINT AS n{i}" for i in range(len(trials)))}
        FROM (SELECT nfc_normalize(lower(token)) AS word, * FROM (
            SELECT token, {window_counts}
            FROM (SELECT day, unnest(string_split(query, ' ')) AS token FROM log WHERE {trained}) GROUP BY token))
        WHERE {is_word} GROUP BY word"""
)
db.execute(
    f"""CREATE TABLE test AS
        SELECT day, hash(cookie) AS cookie, unnest(string_split(query, ' ')) AS token FROM log WHERE {tested}"""
)
db.execute(
    f"""CREATE TABLE known AS SELECT * FROM (
            SELECT token, nfc_normalize(lower(token)) AS word FROM (SELECT DISTINCT token FROM test))
        LEFT JOIN counts USING (word) WHERE {is_word}"""
)
rows = []
for i, (first, last, days) in enumerate(trials):
    sizes = db.execute(f"SELECT {', '.join(f'count_if(n{i} >= {t})' for t in thresholds)} FROM counts").fetchone()
    misses = ", ".join(f"count_if(n < {t}) AS m{t}" for t in thresholds)
    totals = ", ".join(f"sum(m{t}), count_if(100 * m{t} <= words)" for t in thresholds)
    scored = db.execute(
        f"""SELECT day, sum(words), count(*), {totals} FROM (
                SELECT day, cookie, count(*) AS words, {misses} FROM (
                    SELECT day, cookie, coalesce(n{i}, 0) AS n FROM test JOIN known USING (token)
                    WHERE day IN ({", ".join(map(repr, days))}))
                GROUP BY day, cookie) GROUP BY day"""
    ).fetchall()
    for day, words, cookies, *figures in scored:
        for j, threshold in enumerate(thresholds):
            rows.append([first, last, day, threshold, sizes[j], words, figures[2 * j], cookies, figures[2 * j + 1]])
print(json.dumps(sorted(rows)))
