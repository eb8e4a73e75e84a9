"""Printing vocabulary findings, from a log or from Kafka."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from voxfit.cli.terminal import print_json, print_table

if TYPE_CHECKING:
    from voxfit.vocabulary_results import VocabularyResults

MAX_TRIALS_IN_FULL = 4
MISSING_WORDS_PRINTED = 20


def show(findings: "VocabularyResults", out: Path | None, as_json: bool) -> None:
    from voxfit_tools.report.vocabulary import prose
    from voxfit_tools.report.vocabulary.advice import Advice

    if as_json:
        print_json(findings.document)
        return
    if findings.recommendation:
        advice = Advice(findings, findings.recommendation)
        header, rows = advice.size_table()
        if rows:
            print_table(header, rows, title=advice.size_title())
        print("", *prose.skipped(findings), "", *advice.decision(), sep="\n")
        if ways := advice.what_would_help():
            print("\nWhat would help:", *(f"- {way}" for way in ways), sep="\n")
        if file := findings.document["recommendation"]["vocabulary_file"]:
            print(f"\nVocabulary: {file}")
        elif not out:
            print("\nTo write the vocabulary and a report, add --out.")
    else:
        _print_tables(findings)
        print("\n".join(prose.answer(findings) + prose.skipped(findings)))
    if out:
        print(f"Report: {out / 'report.html'}")


def how_to_try(bundle: Path) -> str:
    return f"Try it: voxfit transcribe query.wav --bundle {shlex.quote(str(bundle))}"


def _print_tables(findings: "VocabularyResults") -> None:
    from voxfit_tools.report.vocabulary import tables

    trials = tables.by_trial(findings.results)
    if findings.word_list or len(trials) > MAX_TRIALS_IN_FULL:
        if findings.leading:
            print_table(*tables.thresholds(findings.leading, findings), title=tables.title(findings.leading[0]))
            print()
        lowest = [rows[-1] for rows in trials]
        title = "Every window and test day, at the lowest threshold" if findings.leading else None
        print_table(*tables.trials(lowest, findings), title=title)
        print()
    else:
        for rows in trials:
            print_table(*tables.thresholds(rows, findings), title=tables.title(rows[0]))
            print()
    if findings.missing and findings.missing.words:
        print_table(*tables.missing(findings, MISSING_WORDS_PRINTED), title="Missing words that would help most")
        print()
