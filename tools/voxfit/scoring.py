"""The job that scores hypotheses against references."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, get_args

from voxfit.results import ScoredWords
from voxfit_models.errors import UsageError

Said = str | Path | Sequence[str] | Mapping[str, str]
"""A file, one sentence, a list of sentences, or sentences by id."""
TranscriptFormat = Literal["plain", "trn", "kaldi", "table"]


def wer(
    reference: Said,
    hypothesis: Said,
    *,
    format: TranscriptFormat | None = None,
    hypothesis_format: TranscriptFormat | None = None,
    case_sensitive: bool = False,
    ignore_punctuation: bool = False,
    confusions: int = 10,
) -> ScoredWords:
    """Count word errors and accuracy, pooled over all utterances."""
    from voxfit_tools.recognition.scoring.transcripts import pair_sentences, read_pair
    from voxfit_tools.recognition.word_errors import transcript_errors

    if not {format, hypothesis_format} <= {None, *get_args(TranscriptFormat)}:
        raise UsageError("`format` is plain, trn, kaldi or table.")
    if confusions < 0:
        raise UsageError("`confusions` must be 0 or more.")
    if (
        isinstance(reference, str | Path)
        and isinstance(hypothesis, str | Path)
        and (_is_file_name(reference) or _is_file_name(hypothesis))
    ):
        paired = read_pair(Path(reference), Path(hypothesis), format, hypothesis_format)
    elif isinstance(reference, Path) or isinstance(hypothesis, Path):
        raise UsageError("Give two files, or sentences on both sides.")
    else:
        paired = pair_sentences(reference, hypothesis)
    errors = transcript_errors(paired.references, paired.hypotheses, case_sensitive, ignore_punctuation)
    commonest = [
        {"reference": said, "hypothesis": heard, "count": times} for said, heard, times in errors.confusions(confusions)
    ]
    formats = {"reference_format": paired.formats[0], "hypothesis_format": paired.formats[1]}
    return ScoredWords(
        {**errors.summary(), "utterances": len(errors.references), **formats, "confusions": commonest}, errors
    )


def _is_file_name(text: str | Path) -> bool:
    """A mistyped file name must be an error, and not a sentence of one wrong word."""
    return isinstance(text, Path) or os.path.isfile(text) or re.fullmatch(r"\S+\.[a-z]\w*|\S*/\S+", text) is not None  # noqa: PTH113
