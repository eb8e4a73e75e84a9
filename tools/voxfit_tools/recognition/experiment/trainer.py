"""The experiment's models, trained on one set of utterances."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np
from threadpoolctl import threadpool_limits

from voxfit_models.errors import UsageError
from voxfit_models.language.estimation import model_of_sentences
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.criteria import CRITERIA, Criterion, Selection
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.path import FitOptions
from voxfit_models.mixture.rare import is_rare
from voxfit_models.mixture.states.acoustics import Acoustics
from voxfit_models.mixture.training import Paths, fit_paths
from voxfit_streams.words.arpa import write_arpa
from voxfit_tools.recognition.backoff import backoff_gaussians
from voxfit_tools.recognition.corpora.speakers import hold_out_speakers
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.decode import Settings, references
from voxfit_tools.recognition.experiment.misclassified import misclassified_frames
from voxfit_tools.recognition.experiment.steps import Steps, frames_of, identities, utterance_ids
from voxfit_tools.recognition.refine import refine_aligned
from voxfit_tools.recognition.refine.search_space import language_of, read_unigrams
from voxfit_tools.recognition.sphinx_model import export_model, read_model
from voxfit_tools.recognition.train.course import DEFAULT_BYTES, RECIPE, Course, Limit

FIXED_COMPONENTS = 4


@dataclass(frozen=True)
class Plan:
    """Which models to make, and how."""

    criteria: Collection[str] = CRITERIA
    refine: bool = True
    """Whether to make the two rows that are trained for the margin."""
    budget: int | None = None
    """The most Gaussians of any new model, on the senones that have frames."""
    fit: FitOptions = FitOptions()  # noqa: RUF009
    settings: Settings = "sphinxtrain"

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.criteria) - set(CRITERIA)):
            raise UsageError(f"There is no criterion {unknown[0]!r}; choose from {', '.join(CRITERIA)}.")
        if self.budget is not None and self.budget < 1:
            raise UsageError("`budget` must be at least 1.")

    @property
    def limit(self) -> Limit:
        return Limit(DEFAULT_BYTES, self.budget or Limit.gaussians)

    @property
    def names(self) -> list[str]:
        return [name for name in CRITERIA if name in self.criteria] + (["refined", "trained"] if self.refine else [])


@dataclass(frozen=True, eq=False)
class Trainer:
    """Makes each row's model from one set of utterances."""

    steps: Steps
    plan: Plan
    utterances: Sequence[Utterance]
    raw: FrameArchive
    """The frames of those `utterances` that aligned, before any feature transform."""
    speakers: str
    """How progress lines name this set."""
    whole: Trainer | None = None
    """If some speakers are held out of this set, the trainer that has them too. The two share a `Course`."""

    @cached_property
    def archive(self) -> FrameArchive:
        return self.steps.scored(self.raw)

    @cached_property
    def senones(self) -> np.ndarray:
        """Those that have frames."""
        return np.flatnonzero(np.bincount(self.raw.senones))

    def model(self, name: str) -> Path:
        """The model folder of a row."""
        if name == "refined":
            return self._refined()
        if name == "trained":
            return self._trained()
        return self._selected(cast(Criterion, name), self.plan.budget)

    def like_base(self) -> Path:
        """A model with the base's size for each senone, as far as the frames allow."""

        def mixtures() -> MixtureModel:
            paths, sizes = self._paths.by_senone, self.steps.base.components
            common = {
                senone: path for senone, path in paths.items() if not is_rare(path.frames, self.archive.dimensions)
            }
            own = {s: path.mixture(min(sizes[s], len(path.log_likelihoods))) for s, path in common.items()}
            return MixtureModel.from_mixtures(self._backoff.mixtures() | own)

        return self._exported("like-base", None, mixtures)

    @cached_property
    def misclassified(self) -> np.ndarray:
        """False negatives and false positives for each senone, in the utterances that are decoded wrongly."""
        unselected = self._selected("none", None)
        heard = self.steps.heard(self._aligned, unselected, f"Decoding {self.speakers} for mbic")
        wrong = [replace(each, words=heard[each.id]) for each in self._aligned if heard[each.id] != each.words]
        # Aligned by the same model and method as the references, or the two would differ for no reason.
        astray, _ = self.steps.aligned(wrong, "Aligning wrong hypotheses")
        if astray is None:
            return np.zeros((self.steps.base.definition.senone_count, 2), np.int64)
        right = frames_of(self.archive, utterance_ids(astray))
        return misclassified_frames(right, astray.senones, read_model(unselected).mixtures())

    @cached_property
    def sides(self) -> tuple[list[Utterance], list[Utterance]]:
        """Of the utterances that aligned, those to train on and those to hold out."""
        return hold_out_speakers([each for each in self._aligned if each.words], self.plan.fit.seed)

    def without_held_out(self) -> Trainer:
        steps, (kept, _) = self.steps, self.sides
        if steps.corpus.models_own_transcripts:  # It would know the held-out sentences by heart.
            sentences = [utterance.words for utterance in kept]
            path = steps.stored("kept.arpa", sentences, lambda file: write_arpa(file, model_of_sentences(sentences)))
            steps = replace(steps, corpus=replace(steps.corpus, language_model_file=path))
        raw = frames_of(self.raw, [utterance.id for utterance in kept])
        return Trainer(steps, self.plan, kept, raw, "all but the held-out speakers", self)

    @cached_property
    def _aligned(self) -> list[Utterance]:
        """The utterances that have frames, without the words that the base takes for noise."""
        said, names = references(self.utterances, self.steps.base), set(utterance_ids(self.raw))
        return [replace(each, words=said[each.id]) for each in self.utterances if each.id in names]

    def _selected(self, criterion: Criterion, budget: int | None) -> Path:
        def mixtures() -> MixtureModel:
            selection = Selection(
                criterion,
                FIXED_COMPONENTS if criterion == "fixed" else None,
                dict(enumerate(self.misclassified.sum(axis=1).tolist())) if criterion == "mbic" else None,
                budget and budget + len(self._backoff.senones) - len(self.senones),
            )
            return self._paths.select(selection, self._backoff)

        return self._exported(criterion, (budget, criterion == "mbic" and self.steps.search), mixtures)

    def _exported(self, name: str, inputs: object, mixtures: Callable[[], MixtureModel]) -> Path:
        inputs = inputs, self.plan.fit, identities(self.utterances)
        return self.steps.stored(name, inputs, lambda folder: export_model(mixtures(), self.steps.base, folder))

    def _refined(self) -> Path:
        steps, budget, seed = self.steps, self.plan.budget, self.plan.fit.seed
        progress = steps.named(f"Refining on {self.speakers}")
        return steps.stored(
            "refined",
            (Recipe(), budget, seed, steps.search, identities(self.utterances)),
            lambda folder: refine_aligned(
                self.raw, steps.corpus, steps.base, folder, budget=budget, seed=seed, jobs=steps.jobs, progress=progress
            ),
        )

    def _trained(self) -> Path:
        """As `speech train` makes it, but with the plan's size and decoder settings."""
        steps, whole = self.steps, self.whole or self
        progress = steps.named(f"Training on {self.speakers}")

        def write(folder: Path) -> None:
            with threadpool_limits(1):
                course, model = whole._course
                if self.whole:
                    model = course.widened(model, course.labels, course.recipe, progress)
                else:
                    model = course.finished(model.splits, self.plan.limit, progress)
            course.writer.write(model, folder)

        inputs = RECIPE, self.plan.limit, self.plan.fit.seed, steps.search, bool(self.whole)
        return steps.stored("trained", (inputs, identities(whole.utterances)), write)

    @cached_property
    def _course(self) -> tuple[Course, Acoustics]:
        """With the mixtures that it fits without the held-out speakers."""
        steps, (kept, held) = self.steps, self.sides
        unigrams = read_unigrams(steps.corpus.language_model(), steps.dictionary)
        language = language_of(None, steps.dictionary, unigrams, [each.words for each in (*kept, *held)])
        rate, progress = steps.base.sample_rate, steps.named("Learning states from the recordings")
        course = Course.prepare(kept, held, language, steps.base, rate, self.plan.fit.seed, steps.jobs, progress)
        return course, course.candidates(self.plan.limit)[0][1]

    @cached_property
    def _paths(self) -> Paths:
        progress = self.steps.named(f"Fitting mixtures on {self.speakers}")
        return fit_paths(self.archive, self.plan.fit, self.plan.names, self.steps.jobs, progress)

    @cached_property
    def _backoff(self) -> MixtureModel:
        return backoff_gaussians(self.steps.base, self.archive)
