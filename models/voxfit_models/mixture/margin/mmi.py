"""Boosted MMI: raise each transcript's posterior against every other sentence, the most wrong ones first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from voxfit_models.mixture.margin.abreast import Abreast, plan_tasks
from voxfit_models.mixture.margin.forward_backward import Trellis, forward_backward
from voxfit_models.mixture.margin.graph import Hmms, expand, minimise
from voxfit_models.mixture.margin.likelihoods import boost, differences
from voxfit_models.mixture.margin.network import Language
from voxfit_models.mixture.margin.pieces import Pieces
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.margin.update import extended_baum_welch
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.statistics import Scorer, Statistics
from voxfit_models.native.lanes import LANES

SMALLEST_POSTERIOR = 0.005
BYTES_FOR_ALL_THREADS = 8 << 30


@dataclass(frozen=True, eq=False)
class MarginTrainer:
    """Senones are numbered from 0 without gaps, here, in the models and in the `Hmms`."""

    pieces: Pieces
    phones: np.ndarray
    """For each senone, its phone's number."""
    competitors: Trellis
    tasks: list[list[Abreast]]
    recipe: Recipe

    @classmethod
    def prepare(
        cls, pieces: Pieces, phones: np.ndarray, language: Language, hmms: Hmms, recipe: Recipe
    ) -> MarginTrainer:
        competitors = minimise(expand(language.word_loop(recipe.whole_words), hmms, recipe.acoustic_scale))
        tasks = plan_tasks(pieces.lengths, pieces.transcripts, language, hmms, recipe.acoustic_scale)
        return cls(pieces, phones, Trellis.of(competitors), tasks, recipe)

    def passes(
        self, model: MixtureModel, movable: np.ndarray, seed: int = 0, jobs: int = -1
    ) -> Iterator[tuple[float, MixtureModel]]:
        """For each pass, the objective per frame during it (up to a constant), and the model after it."""
        frames = sum(np.bincount(own, minlength=len(movable)) for own in self.pieces.senones)
        offsets, random = self.pieces.offsets(model), np.random.default_rng(seed)
        steps = min(self.recipe.steps, len(self.tasks))
        with Parallel(self._threads(jobs), backend="threading", return_as="generator") as run:
            for number in range(self.recipe.passes):
                shifts, objective = np.float32(self.recipe.jitter) * random.permutation(offsets), 0.0
                for step in random.permutation(steps):
                    scorer, tasks = Scorer(model), self.tasks[step::steps]
                    results = run(delayed(self._gather)(task, number, scorer, shifts) for task in tasks)
                    margin, right, wrong = next(results)
                    for more in results:
                        margin, right, wrong = margin + more[0], right + more[1], wrong + more[2]
                    model = extended_baum_welch(model, right, wrong, frames * movable / steps, self.recipe)
                    objective += margin
                yield objective / np.sum(frames), model

    def _threads(self, jobs: int) -> int:
        """Each holds two float32 tables for its group, and the first group is the longest."""
        largest = 2 * 4 * LANES * len(self.phones) * int(self.tasks[0][0].lengths.max())
        return max(1, min(effective_n_jobs(jobs), BYTES_FOR_ALL_THREADS // largest))

    def _gather(
        self, task: list[Abreast], number: int, scorer: Scorer, shifts: np.ndarray
    ) -> tuple[float, Statistics, Statistics]:
        objective, parts, seen, pieces = 0.0, [], 0, self.pieces
        for group in task:
            frames = group.side_by_side([pieces.frames(each, number) + shifts[each] for each in group.utterances])
            frames = frames.reshape(-1, frames.shape[2])
            aligned = self.phones[group.side_by_side([pieces.senones[each] for each in group.utterances])]
            heard = scorer.in_lanes(frames)
            boost(heard, self.recipe.acoustic_scale, self.phones, aligned, self.recipe.boost)
            said = heard.copy()
            objective += forward_backward(group.said, said, group.lengths).sum()
            objective -= forward_backward(self.competitors, heard, group.lengths).sum()
            # Where both agree their statistics cancel, and that is nearly everywhere.
            places, amounts = differences(said, heard, group.lengths, SMALLEST_POSTERIOR)
            times, senones, lanes = np.unravel_index(places, said.shape)
            parts.append((frames, senones, amounts, seen + LANES * times + lanes))
            seen += len(frames)
        frames, senones, excess, rows = map(np.concatenate, zip(*parts, strict=True))
        right, wrong = (
            scorer.accumulate(frames, senones[side], np.abs(excess[side]), rows[side])
            for side in (excess > 0, excess < 0)
        )
        return objective, right, wrong
