"""The job that scores hypotheses against references."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from voxfit.results import ScoredWords
from voxfit_models.errors import UsageError

Said = str | Path | Sequence[str] | Mapping[str, str]
"""A file, one sentence, a list of sentences, or sentences by id."""
TranscriptFormat = Literal["plain", "trn", "kaldi"]


def wer(
    reference: Said, hypothesis: Said, *, format: TranscriptFormat | None = None, confusions: int = 10
) -> ScoredWords:
    """Count word errors and accuracy, pooled over all utterances."""
    from voxfit_tools.recognition.scoring.transcripts import pair_sentences, read_pair
    from voxfit_tools.recognition.word_errors import word_errors

    if confusions < 0:
        raise UsageError("`confusions` must be 0 or more.")
    if (
        isinstance(reference, str | Path)
        and isinstance(hypothesis, str | Path)
        and (_is_file_name(reference) or _is_file_name(hypothesis))
    ):
        errors = word_errors(*read_pair(Path(reference), Path(hypothesis), format))
    elif isinstance(reference, Path) or isinstance(hypothesis, Path):
        raise UsageError("Give two files, or sentences on both sides.")
    else:
        errors = word_errors(*pair_sentences(reference, hypothesis))
    commonest = [
        {"reference": said, "hypothesis": heard, "count": times} for said, heard, times in errors.confusions(confusions)
    ]
    return ScoredWords({**errors.summary(), "utterances": len(errors.references), "confusions": commonest}, errors)


def _is_file_name(text: str | Path) -> bool:
    """A mistyped file name must be an error, and not a sentence of one wrong word."""
    return isinstance(text, Path) or os.path.isfile(text) or re.fullmatch(r"\S+\.[a-z]\w*|\S*/\S+", text) is not None  # noqa: PTH113
