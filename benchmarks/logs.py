"""Query logs for the benchmarks. Each is made once, in a process of its own, so that its memory is not measured."""

import multiprocessing
from collections.abc import Callable
from pathlib import Path

from benchmarks.measure import WORK

LATIN = "abcdefghijklmnopqrstuvwxyz"
SCRIPTS = {
    "cyrillic": "абцдефгхийклмнопщрстувшжыз",
    "accented": "ábçďéfğhíjķłmñöpqřšțüvwxýž",
    "devanagari": "अबचदेफगहिजकलमनोपटरसतुवषशयझ",
}


def made(name: str, write: Callable[..., None], *arguments: object) -> Path:
    path = WORK / name
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        staged = path.with_name(f"partial-{name}")
        maker = multiprocessing.get_context("spawn").Process(target=write, args=(staged, *arguments))
        maker.start()
        maker.join()
        assert maker.exitcode == 0
        staged.rename(path)
    return path


def synthetic(queries: int, days: int = 8) -> Path:
    return made(f"queries-{queries}-{days}.tsv", _generate, queries, days)


def by_day(queries: int, form: str) -> Path:
    """A folder for each of eight days, with files of 2.5 million queries, as TSV or Parquet."""
    return made(f"queries-{queries}-by-day-{form}", _generate_by_day, queries, form)


def converted(log: Path, form: str) -> Path:
    """A TSV log as parquet, jsonl or csv, or as TSV in one of `SCRIPTS`."""
    return made(f"{log.stem}.{form}{'.tsv' * (form in SCRIPTS)}", _convert, log, form)


def scan(log: Path):
    import polars as pl

    return pl.scan_csv(log, separator="\t", quote_char=None, infer_schema=False)


def _generate(path: Path, queries: int, days: int) -> None:
    from voxfit_streams.logs.synthetic import make_days

    with path.open("wb") as file:
        for number, day in enumerate(make_days(queries // days, days)):
            day.write_csv(file, separator="\t", include_header=not number)


def _generate_by_day(path: Path, queries: int, form: str) -> None:
    from voxfit_streams.logs.synthetic import make_days

    for seed in range(queries // 20_000_000):
        for number, day in enumerate(make_days(2_500_000, 8, seed=seed)):
            (file := path / str(number) / f"{seed}.{form}").parent.mkdir(parents=True, exist_ok=True)
            day.write_parquet(file) if form == "parquet" else day.write_csv(file, separator="\t")


def _convert(path: Path, log: Path, form: str) -> None:
    import polars as pl

    table = scan(log)
    if form in SCRIPTS:
        letters = dict(zip(LATIN + LATIN.upper(), SCRIPTS[form] + SCRIPTS[form].upper(), strict=True))
        table.with_columns(pl.col("query").str.replace_many(letters)).sink_csv(path, separator="\t")
    else:
        {"parquet": table.sink_parquet, "jsonl": table.sink_ndjson, "csv": table.sink_csv}[form](path)
