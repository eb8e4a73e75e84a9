"""voxfit wer: score hypotheses against references."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import voxfit
from voxfit.cli.terminal import JsonFlag, print_json, print_table
from voxfit.results import ScoredWords
from voxfit.scoring import TranscriptFormat
from voxfit_tools.pages.figures import number, percent

AlignmentsFlag = Annotated[bool, Parameter(help="Show each utterance that has an error, word against word.")]


def wer(
    reference: Annotated[Path, Parameter(help="What was said: plain lines, NIST trn, Sphinx, Kaldi text or a table.")],
    hypothesis: Annotated[Path, Parameter(help="What was recognised, in any of those formats.")],
    /,
    *,
    alignments: AlignmentsFlag = False,
    confusions: Annotated[int, Parameter(help="How many of the commonest confusions to list.")] = 10,
    format: Annotated[
        TranscriptFormat | None, Parameter(help="The format of both files, if it is not evident.")
    ] = None,
    hypothesis_format: Annotated[TranscriptFormat | None, Parameter(help="The hypothesis's, if it is another.")] = None,
    case_sensitive: Annotated[bool, Parameter(help="Count a difference in letter case as an error.")] = False,
    ignore_punctuation: Annotated[
        bool, Parameter(help="Take punctuation for spaces, but not in don't or 3.5.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Count word errors and accuracy, pooled over all utterances.

    Example: voxfit wer an4/etc/an4_test.transcription test.hyp --alignments
    """
    scored = voxfit.wer(
        reference,
        hypothesis,
        format=format,
        hypothesis_format=hypothesis_format,
        case_sensitive=case_sensitive,
        ignore_punctuation=ignore_punctuation,
        confusions=confusions,
    )
    if as_json:
        print_json(scored.document)
        return
    if alignments:
        print_alignments(scored)
    print(
        f"{scored['utterances']:,} utterances. Read the reference as {scored['reference_format']}, "
        f"and the hypothesis as {scored['hypothesis_format']}.\n"
    )
    print_totals(scored)
    if commonest := scored["confusions"]:
        print()
        rows = (
            [row["reference"] or "(inserted)", row["hypothesis"] or "(deleted)", number(row["count"])]
            for row in commonest
        )
        print_table(["said", "heard", "times"], rows)


def print_alignments(scored: ScoredWords) -> None:
    from voxfit_tools.recognition.scoring.alignment_view import alignment_view

    for name, pairs in scored.errors.mistakes():
        print(name, alignment_view(pairs), sep="\n", end="\n\n")


def print_totals(scored: ScoredWords) -> None:
    counts = ["words", "hits", "substitutions", "deletions", "insertions"]
    cells = [percent(scored.wer), percent(scored.accuracy), *(number(scored[name]) for name in counts)]
    print_table(["WER", "accuracy", *counts], [cells])
