"""voxfit wer: score hypotheses against references."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

from voxfit.cli.terminal import JsonFlag, print_json, print_table
from voxfit_tools.report.figures import number, percent

if TYPE_CHECKING:
    from voxfit_tools.recognition.word_errors import WordErrors


def wer(
    reference: Annotated[Path, Parameter(help="What was said: plain lines, NIST trn, Sphinx or Kaldi text.")],
    hypothesis: Annotated[Path, Parameter(help="What was recognised, in any of those formats.")],
    /,
    *,
    alignments: Annotated[bool, Parameter(help="Show each utterance that has an error, word against word.")] = False,
    confusions: Annotated[
        int, Parameter(help="How many of the commonest confusions to list.", validator=validators.Number(gte=0))
    ] = 10,
    format: Annotated[
        Literal["plain", "trn", "kaldi"] | None, Parameter(help="The format of both files, if it is not evident.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Count word errors and accuracy, pooled over all utterances. Letter case is ignored.

    Example: voxfit wer an4/etc/an4_test.transcription test.hyp --alignments
    """
    from voxfit_tools.recognition.scoring.alignment_view import alignment_view
    from voxfit_tools.recognition.scoring.transcripts import read_pair
    from voxfit_tools.recognition.word_errors import word_errors

    errors = word_errors(*read_pair(reference, hypothesis, format))
    commonest = errors.confusions(confusions)
    if as_json:
        listed = [{"reference": said, "hypothesis": heard, "count": times} for said, heard, times in commonest]
        print_json({**errors.summary(), "utterances": len(errors.references), "confusions": listed})
        return
    if alignments:
        for name, pairs in errors.mistakes():
            print(name, alignment_view(pairs), sep="\n", end="\n\n")
    print_totals(errors)
    if commonest:
        print()
        rows = ([said or "(inserted)", heard or "(deleted)", f"{times:,}"] for said, heard, times in commonest)
        print_table(["said", "heard", "times"], rows)


def print_totals(errors: "WordErrors") -> None:
    totals = errors.summary()
    counts = ["words", "hits", "substitutions", "deletions", "insertions"]
    cells = [percent(errors.wer), percent(errors.accuracy), *(number(totals[name]) for name in counts)]
    print_table(["WER", "accuracy", *counts], [cells])
