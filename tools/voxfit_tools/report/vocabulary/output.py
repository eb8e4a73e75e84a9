"""The files in --out."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from voxfit_models.errors import UsageError
from voxfit_models.vocabulary.days import Window
from voxfit_models.vocabulary.findings import Findings
from voxfit_models.vocabulary.ranking import RankedWords
from voxfit_models.vocabulary.rules import PRIVACY_FLOOR
from voxfit_streams.outputs import OutputFolder, OutputKind
from voxfit_tools.report.vocabulary.document import as_json
from voxfit_tools.report.vocabulary.report import report

_NAMES = re.compile(
    r"results\.(json|csv)|report\.html|missing_words\.csv"
    r"|vocabulary(_\d{4}-\d\d-\d\d){2}_(?P<threshold>\d+)(?P<form>\.counts|\.kaldi)?\.txt"
)
SECONDS_TO_WRITE, KALDI_SYMBOLS = 5, 4
"""Of version 0.1.0: how long after results.json it wrote its last file, and what it added to a words.txt."""


def _find_unrecorded(folder: Path) -> list[Path]:
    """Such a folder is known by its results.json, whose rows have no `new_words`.

    Its files are those of the last run that were not edited since, and the rare words of earlier runs.
    """
    try:
        document, written = (
            json.loads((folder / "results.json").read_bytes()),
            (folder / "results.json").stat().st_mtime,
        )
        rows = [*document["results"], *document["answers"], *document.get("upcoming", [])]
        if "min_cookies" not in document["settings"] or any("new_words" in row for row in rows):
            return []
        sizes = {Path(row["vocabulary_file"]).name: row["vocabulary_size"] for row in rows if row["vocabulary_file"]}
    except OSError, ValueError, KeyError, TypeError:
        return []

    def is_ours(file: Path) -> bool:
        if not (name := _NAMES.fullmatch(file.name)) or file.stat().st_mtime > written + SECONDS_TO_WRITE:
            return False
        if file.name in sizes:
            return file.read_bytes().count(b"\n") == sizes[file.name] + KALDI_SYMBOLS * (name["form"] == ".kaldi")
        return not name["threshold"] or int(name["threshold"]) < PRIVACY_FLOOR

    return list(filter(is_ours, folder.iterdir()))


VOCABULARIES = OutputKind("vocabularies", ("results.json", "results.csv", "report.html"), _find_unrecorded)


def save(findings: Findings, out: str | Path | OutputFolder, vocabulary_format: str = "words") -> dict[str, Any]:
    """Write the vocabularies, results.json, results.csv and report.html, all or none. Returns results.json."""
    output = out if isinstance(out, OutputFolder) else OutputFolder(out, VOCABULARIES, [findings.word_list])
    folder = output.folder.resolve()
    files: dict[tuple[Window | None, int | None], Path] = {}
    suffix = ".txt" if vocabulary_format == "words" else f".{vocabulary_format}.txt"
    with output.writing() as staging:
        for window, threshold in _wanted(findings):
            if window in findings.vocabularies and threshold >= findings.rules.lowest_shown:
                name = f"vocabulary_{window.start}_{window.end}_{threshold}{suffix}"
                _write(staging / name, _lines(findings.vocabularies[window].at(threshold), vocabulary_format))
                files[window, threshold] = folder / name
        document = as_json(findings, files)
        _write(staging / "results.json", [json.dumps(document, indent=2)])
        _write(staging / "report.html", [report(findings, files)])
        columns = [
            name
            for row in document["results"][:1]
            for name in row
            if not name.endswith(("interval", "spread", "missing_days", "reasons"))
        ]
        _write_csv(staging / "results.csv", columns, ([row[name] for name in columns] for row in document["results"]))
        if missing := findings.missing:
            _write_csv(
                staging / "missing_words.csv", ["word", "count"], zip(missing.words, missing.counts, strict=True)
            )
    return document


def _wanted(findings: Findings) -> set[tuple[Window | None, int]]:
    """The windows and thresholds that get a file."""
    if found := findings.recommendation:
        return {(found.window, found.threshold)} if found.vocabulary_size else set()
    rows = (*findings.results, *(answer.result for answer in findings.answers))
    upcoming = {(findings.upcoming, threshold) for threshold in findings.rules.thresholds}
    return {(row.window, row.threshold or 0) for row in rows} | upcoming


def _lines(vocabulary: RankedWords, vocabulary_format: str) -> Sequence[str]:
    match vocabulary_format:
        case "words":
            return vocabulary.words
        case "counts":
            return [f"{word} {count}" for word, count in zip(vocabulary.words, vocabulary.counts.tolist(), strict=True)]
        case "kaldi":
            symbols = ["<eps>", *vocabulary.words, "<unk>", "#0", "<s>", "</s>"]
            return [f"{symbol} {number}" for number, symbol in enumerate(symbols)]
    raise UsageError("--vocabulary-format is words, counts or kaldi.")


def _write(path: Path, lines: Sequence[str]) -> None:
    path.write_text("\n".join([*lines, ""]), "utf-8", errors="replace", newline="\n")


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file).writerows([header, *([_as_text(cell) for cell in row] for row in rows)])


def _as_text(cell: object) -> object:
    """A spreadsheet would run a word from a list or a rewrite, such as =a1, as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@")) else cell
