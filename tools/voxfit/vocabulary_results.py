"""What `replay`, `study`, `check` and `kafka.results` return."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from voxfit.tabular import Tabular
from voxfit_models.vocabulary.findings import Findings
from voxfit_streams.outputs import OutputFolder
from voxfit_tools.report.vocabulary.document import as_json
from voxfit_tools.report.vocabulary.output import VOCABULARIES, save


def output_folder(out: str | Path | None, *inputs: object) -> OutputFolder | None:
    """Check `out` before a job starts. Inputs are paths, tables or lists of them; a folder of logs may hold `out`."""
    return OutputFolder(out, VOCABULARIES, input_files(*inputs)) if out else None


def input_files(*inputs: object) -> list[str | Path]:
    given = [one for some in inputs for one in (some if isinstance(some, list | tuple) else [some])]
    return [path for path in given if isinstance(path, str | Path) and Path(path).is_file()]


@dataclass(repr=False)
class VocabularyResults(Findings, Tabular):
    """Findings as objects (`results`, `answers`, `vocabularies`), as JSON (`document`) and as a table."""

    document: dict[str, Any] = field(default_factory=dict)
    """What `--json` prints, and `results.json` holds."""

    @classmethod
    def of(cls, findings: Findings, out: OutputFolder | None, vocabulary_format: str = "words") -> Self:
        """With `out`, the files are written first."""
        return cls(**vars(findings), document=save(findings, out, vocabulary_format) if out else as_json(findings, {}))

    def records(self) -> list[dict[str, Any]]:
        return self.document["results"]
