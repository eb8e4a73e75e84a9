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
from voxfit_streams.outputs import OutputFolder, OutputKind
from voxfit_tools.report.vocabulary.document import as_json
from voxfit_tools.report.vocabulary.report import report

_NAMES = re.compile(
    r"results\.(json|csv)|report\.html|missing_words\.csv|vocabulary(_\d{4}-\d\d-\d\d){2}_\d+(\.counts|\.kaldi)?\.txt"
)


def _find_unrecorded(folder: Path) -> list[Path]:
    """Such a folder is known by its results.json, and its files by their names."""
    try:
        document = json.loads((folder / "results.json").read_bytes())
        is_ours = document["format_version"] == 1 and "min_cookies" in document["settings"]
    except (OSError, ValueError, KeyError, TypeError):
        is_ours = False
    return [file for file in folder.iterdir() if is_ours and _NAMES.fullmatch(file.name)]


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
