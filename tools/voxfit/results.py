"""What the jobs of `gmm` and `speech`, and `wer`, return."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voxfit.tabular import Tabular

if TYPE_CHECKING:
    from voxfit_models.mixture.archive import FrameArchive
    from voxfit_models.mixture.model import MixtureModel
    from voxfit_tools.recognition.experiment.results import Experiment
    from voxfit_tools.recognition.word_errors import WordErrors


@dataclass(eq=False)
class Figures(Tabular):
    """A job's figures, as `result["key"]` or as a table."""

    document: dict[str, Any]
    """What `--json` prints."""

    def __getitem__(self, key: str) -> Any:
        return self.document[key]

    def records(self) -> list[dict[str, Any]]:
        """The document's list of results, or else one row of its single values."""
        single = {key: value for key, value in self.document.items() if not isinstance(value, list | dict)}
        return self.document.get("results", [single])


@dataclass(eq=False)
class TrainedMixtures(Figures):
    """A mixture for each senone."""

    model: "MixtureModel" = field(repr=False)


@dataclass(eq=False)
class ComparedMixtures(Figures):
    """A row and a model for each criterion."""

    models: "dict[str, MixtureModel]" = field(repr=False)


@dataclass(eq=False)
class AlignedFrames(Figures):
    """The frames of a corpus, each with its senone."""

    archive: "FrameArchive" = field(repr=False)


@dataclass(eq=False)
class ScoredWords(Figures):
    """Hypotheses, scored against their references."""

    errors: "WordErrors" = field(repr=False)
    """The hypotheses themselves, and each utterance's counts and aligned words."""

    @property
    def wer(self) -> float | None:
        return self.errors.wer

    @property
    def accuracy(self) -> float | None:
        return self.errors.accuracy


@dataclass(eq=False)
class ComparedModels(Figures):
    """A row for each model of an experiment."""

    experiment: "Experiment" = field(repr=False)


def written_to(out: str | Path | None) -> str | None:
    """An output's path, as a document gives it."""
    return str(Path(out).absolute()) if out else None
