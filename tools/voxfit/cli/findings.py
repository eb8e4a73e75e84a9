"""Printing vocabulary findings, from a log or from Kafka."""

from pathlib import Path
from typing import TYPE_CHECKING

from voxfit.cli.terminal import print_json, print_table

if TYPE_CHECKING:
    from voxfit.vocabulary_results import VocabularyResults

MAX_TRIALS_IN_FULL = 4
MISSING_WORDS_PRINTED = 20


def show(findings: "VocabularyResults", out: Path | None, as_json: bool) -> None:
    from voxfit_tools.report.vocabulary import prose, tables

    if as_json:
        print_json(findings.document)
        return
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
    print("\n".join(prose.answer(findings) + prose.skipped(findings)))
    if out:
        print(f"Report: {out / 'report.html'}")
