"""What `gmm.train` and `gmm.compare` share: their options, and the reading of their inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict

from voxfit_models.progress import Progress

if TYPE_CHECKING:
    from voxfit_models.mixture.archive import FrameArchive
    from voxfit_models.mixture.model import MixtureModel
    from voxfit_models.mixture.path import FitOptions

Criterion = Literal["none", "fixed", "aic", "aicc", "bic", "cv", "mbic", "dp"]
Paths = str | Path | Sequence[str | Path]


class FitKeywords(TypedDict, total=False):
    """`Fitting` says what each means, and holds the defaults."""

    budget: int | None
    errors: str | Path | None
    base: str | Path | None
    labels: Paths
    label_kind: Literal["pdf", "transition"] | None
    max_unaligned: float
    max_components: int
    restarts: int
    smoothing: float
    seed: int
    jobs: int
    scheduler: str | None


@dataclass(frozen=True, kw_only=True)
class Fitting:
    """Where the frames' labels come from, and how mixtures are fitted to them."""

    budget: int | None = None
    """The most Gaussians that a model may have in all."""
    errors: str | Path | None = None
    """For mbic: a CSV of senone,false_negatives,false_positives."""
    base: str | Path | None = None
    """The model that aligned the frames: a Sphinx folder, Kaldi's final.mdl or an .npz. Rare senones come from it."""
    labels: Paths = ()
    """Alignments for Kaldi features: pdf archives, ali.*.gz, or their folder."""
    label_kind: Literal["pdf", "transition"] | None = None
    """What the labels are, where that cannot be told from them."""
    max_unaligned: float = 0.1
    """The share of Kaldi utterances that may lack an alignment."""
    max_components: int = 32
    """The largest mixture to try."""
    restarts: int = 1
    """Random starts for each senone; each size keeps its best."""
    smoothing: float = 0.0
    """Pull each variance towards its senone's, with the weight of this many frames."""
    seed: int = 0
    """The same seed gives the same model, on any number of cores."""
    jobs: int = -1
    """Senones to fit at once; -1 for one on each core."""
    scheduler: str | None = None
    """Fit on the Dask cluster at this address."""

    def options(self) -> "FitOptions":
        from voxfit_models.mixture.path import FitOptions

        return FitOptions(self.max_components, self.restarts, self.seed, self.smoothing)

    def input_files(self, source: "Paths | FrameArchive", labels: Paths) -> list[Path]:
        """Every file that a job on these frames reads."""
        from voxfit_tools.frames.inputs import input_files

        return [*input_files(paths_of(source), paths_of(labels)), *paths_of(self.base), *paths_of(self.errors)]

    def read_errors(self) -> dict[int, int] | None:
        from voxfit_tools.frames.error_counts import read_error_counts

        return read_error_counts(Path(self.errors)) if self.errors else None

    def read_frames(self, source: "Paths | FrameArchive", labels: Paths, progress: Progress) -> "FrameArchive":
        from voxfit_models.mixture.archive import FrameArchive
        from voxfit_tools.frames.inputs import read_frames

        if isinstance(source, FrameArchive):
            return source
        base = Path(self.base) if self.base else None
        return read_frames(paths_of(source), paths_of(labels), base, self.label_kind, self.max_unaligned, progress)

    def read_base(self, frames: "FrameArchive") -> "MixtureModel | None":
        """The base's senones, with what each takes if it is rare."""
        if not self.base:
            return None
        if not Path(self.base).is_dir():
            from voxfit_tools.frames.inputs import read_mixtures

            return read_mixtures(Path(self.base))
        from voxfit.speech_inputs import model_folder
        from voxfit_tools.recognition.backoff import backoff_gaussians
        from voxfit_tools.recognition.sphinx_model import read_model

        return backoff_gaussians(read_model(model_folder(self.base)), frames)


def paths_of(source: "Paths | FrameArchive | None") -> list[Path]:
    """One path or several, as a list. Frames in memory have none."""
    if isinstance(source, str | Path):
        return [Path(source)]
    return [Path(path) for path in source] if isinstance(source, Sequence) else []


def names_of(criteria: str | Sequence[str]) -> list[str]:
    """Criteria as a sequence, or as on the command line: "aic,bic"."""
    return criteria.lower().replace(",", " ").split() if isinstance(criteria, str) else list(criteria)
