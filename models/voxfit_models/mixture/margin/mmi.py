"""Boosted MMI: raise each transcript's posterior against every other sentence, the most wrong ones first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from voxfit_models.mixture.archive import FrameArchive, rows_by_senone
from voxfit_models.mixture.margin.abreast import Abreast, plan_tasks
from voxfit_models.mixture.margin.forward_backward import Trellis, forward_backward
from voxfit_models.mixture.margin.graph import Hmms, expand, minimise
from voxfit_models.mixture.margin.network import Language
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.margin.update import extended_baum_welch
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.statistics import Scorer, Statistics, accumulate
from voxfit_models.native.lanes import LANES

LOWEST_LOG_LIKELIHOOD = -25.0
"""After scaling, and relative to the frame's best senone."""
SMALLEST_POSTERIOR = 0.005
FRAMES_SCORED_AT_A_TIME = 32
BYTES_FOR_ALL_THREADS = 8 << 30


@dataclass(frozen=True, eq=False)
class MarginTrainer:
    """Senones are numbered from 0 without gaps, here, in the models and in the `Hmms`."""

    archive: FrameArchive
    phones: np.ndarray
    """For each senone, its phone's number."""
    competitors: Trellis
    tasks: list[list[Abreast]]
    recipe: Recipe

    @classmethod
    def prepare(
        cls,
        archive: FrameArchive,
        transcripts: Sequence[Sequence[str]],
        phones: np.ndarray,
        language: Language,
        hmms: Hmms,
        recipe: Recipe,
    ) -> "MarginTrainer":
        assert archive.utterance_lengths is not None
        competitors = minimise(expand(language.word_loop(recipe.whole_words), hmms, recipe.acoustic_scale))
        tasks = plan_tasks(archive.utterance_lengths, transcripts, language, hmms, recipe.acoustic_scale)
        return cls(archive, phones, Trellis.of(competitors), tasks, recipe)

    def passes(
        self,
        model: MixtureModel,
        movable: np.ndarray,
        seed: int = 0,
        jobs: int = -1,
        voices: Callable[[int], np.ndarray] | None = None,
    ) -> Iterator[tuple[float, MixtureModel]]:
        """For each pass, the objective per frame before it (up to a constant), and the model after it.

        `voices` gives, for the number of a pass, the archive's frames as other voices would have spoken them.
        """
        frames = np.bincount(self.archive.senones, minlength=len(movable)) * movable
        offsets, random = utterance_offsets(self.archive), np.random.default_rng(seed)
        with Parallel(self._threads(jobs), backend="threading", return_as="generator") as run:
            for number in range(self.recipe.passes):
                heard = voices(number) if voices else self.archive.frames
                scorer, shifts = Scorer(model), np.float32(self.recipe.jitter) * random.permutation(offsets)
                results = run(delayed(self._gather)(task, heard, scorer, shifts) for task in self.tasks)
                objective, right, wrong = next(results)
                for more in results:
                    objective, right, wrong = objective + more[0], right + more[1], wrong + more[2]
                model = extended_baum_welch(model, right, wrong, frames, self.recipe)
                yield objective / len(self.archive), model

    def _threads(self, jobs: int) -> int:
        """Each holds two float32 tables for its group, and the first group is the longest."""
        largest = 2 * 4 * LANES * len(self.phones) * int(self.tasks[0][0].lengths.max())
        return max(1, min(effective_n_jobs(jobs), BYTES_FOR_ALL_THREADS // largest))

    def _gather(
        self, task: list[Abreast], all_frames: np.ndarray, scorer: Scorer, shifts: np.ndarray
    ) -> tuple[float, Statistics, Statistics]:
        objective, parts, seen = 0.0, [], 0
        for group in task:
            frames = all_frames[group.rows] + shifts[group.utterances]
            heard = self._likelihoods(scorer, frames, self.phones[self.archive.senones[group.rows]])
            said = heard.copy()
            margins = forward_backward(group.said, said, group.lengths)
            margins -= forward_backward(self.competitors, heard, group.lengths)
            objective += margins.sum()
            # Where both agree their statistics cancel, and that is nearly everywhere.
            said -= heard
            said *= group.spoken[:, None]
            places = np.flatnonzero(np.abs(said, out=heard) > SMALLEST_POSTERIOR)
            times, senones, lanes = np.unravel_index(places, said.shape)
            parts.append(
                (frames.reshape(-1, frames.shape[2]), senones, said.take(places), seen + LANES * times + lanes)
            )
            seen += LANES * len(frames)
        frames, senones, excess, rows = map(np.concatenate, zip(*parts, strict=True))
        right, wrong = (
            accumulate(scorer.model, frames, senones[side], np.abs(excess[side]), rows[side])
            for side in (excess > 0, excess < 0)
        )
        return objective, right, wrong

    def _likelihoods(self, scorer: Scorer, frames: np.ndarray, aligned: np.ndarray) -> np.ndarray:
        """Frames x senones x LANES: scaled, with the aligned phone handicapped by the boost."""
        table = np.empty((len(frames), len(self.phones), LANES), np.float32)
        handicaps = np.float32(self.recipe.boost) * (np.arange(self.phones.max() + 1)[:, None] == self.phones)
        for start in range(0, len(frames), FRAMES_SCORED_AT_A_TIME):
            part = slice(start, start + FRAMES_SCORED_AT_A_TIME)
            scores = scorer(frames[part].reshape(-1, frames.shape[2]))
            scores *= self.recipe.acoustic_scale
            scores -= handicaps[aligned[part].ravel()]
            scores -= scores.max(axis=1, keepdims=True)
            np.exp(np.maximum(scores, LOWEST_LOG_LIKELIHOOD, out=scores), out=scores)
            table[part] = scores.reshape(-1, LANES, len(self.phones)).transpose(0, 2, 1)
        return table


def utterance_offsets(archive: FrameArchive) -> np.ndarray:
    """How far each utterance's frames lie from their senones' means, on average: its voice and its channel."""
    assert archive.utterance_lengths is not None
    means = np.zeros((archive.senones.max() + 1, archive.dimensions), np.float32)
    for senone, rows in rows_by_senone(archive.senones).items():
        means[senone] = archive.frames[rows].mean(axis=0, dtype=np.float32)
    ends = np.cumsum(archive.utterance_lengths)[:-1]
    pairs = zip(np.split(archive.frames, ends), np.split(archive.senones, ends), strict=True)
    return np.array([(frames - means[senones]).mean(axis=0) for frames, senones in pairs])
