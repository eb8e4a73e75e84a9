from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models.mixture.margin.tiny_language import HMMS, LANGUAGE, PHONES, SENONES, WORDS, look_up
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.margin import abreast, mmi
from voxfit_models.mixture.margin.mmi import MarginTrainer
from voxfit_models.mixture.margin.pieces import Pieces
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.margin.tying import Tying
from voxfit_models.mixture.margin.update import SMALLEST_VARIANCE, extended_baum_welch
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.statistics import Scorer
from voxfit_models.mixture.training import train

ALL = np.ones(SENONES, bool)


@pytest.fixture(scope="module")
def speech():
    """Senones that overlap enough to be confused."""
    random = np.random.default_rng(0)
    transcripts, labels = [random.choice(list(WORDS), 3).tolist() for _ in range(70)], []
    for words in transcripts:
        phones = ["SIL", "SIL", *(phone for word in words for phone in WORDS[word][0]), "SIL", "SIL"]
        states = [look_up(phones[at], phones[at - 1], phones[at + 1], "")[0] for at in range(1, len(phones) - 1)]
        labels.append(np.repeat(states, random.integers(1, 5, 2 * len(states))))
    senones = np.concatenate(labels)
    frames = (random.normal(size=(SENONES, 4))[senones] + random.normal(size=(len(senones), 4))).astype(np.float32)
    return FrameArchive(frames, senones, utterance_lengths=np.array([len(each) for each in labels])), transcripts


def test_the_objective_rises_on_every_pass(speech):
    trainer = MarginTrainer.prepare(
        Pieces.of(*speech), PHONES, LANGUAGE, HMMS, Recipe(passes=8, acoustic_scale=0.5, jitter=0)
    )
    objectives, models = zip(*trainer.passes(train(speech[0]), ALL), strict=True)
    assert np.all(np.diff(objectives) > 0)
    assert all(model.fault() is None for model in models)


def test_several_steps_in_a_pass_gain_more_than_one(speech, monkeypatch):
    monkeypatch.setattr(abreast, "FRAMES_PER_TASK", 500)

    def objective(steps):
        recipe = Recipe(passes=2, steps=steps, acoustic_scale=0.5, jitter=0, inertia=5)
        trainer = MarginTrainer.prepare(Pieces.of(*speech), PHONES, LANGUAGE, HMMS, recipe)
        return list(trainer.passes(train(speech[0]), ALL))[-1][0]

    assert objective(3) > objective(1)


def test_only_movable_senones_move(speech):
    start, movable = train(speech[0]), np.arange(SENONES) != 3
    *_, (_, end) = MarginTrainer.prepare(Pieces.of(*speech), PHONES, LANGUAGE, HMMS, Recipe()).passes(start, movable)
    assert (end.means != start.means).any(axis=1).tolist() == np.repeat(movable, start.components).tolist()


def test_the_step_follows_the_objectives_gradient(speech, monkeypatch):
    monkeypatch.setattr(mmi, "SMALLEST_POSTERIOR", 0)
    recipe = Recipe(passes=1, acoustic_scale=0.5, jitter=0, inertia=1000)
    trainer, start = MarginTrainer.prepare(Pieces.of(*speech), PHONES, LANGUAGE, HMMS, recipe), train(speech[0])
    assert start.gaussians == SENONES

    def objective(nudge):
        return next(trainer.passes(replace(start, means=start.means + nudge), ALL))[0] * len(speech[0])

    nudges = 0.02 * np.eye(start.means.size).reshape(-1, *start.means.shape)
    slopes = np.reshape([(objective(nudge) - objective(-nudge)) / 0.04 for nudge in nudges], start.means.shape)
    step = next(trainer.passes(start, ALL))[1].means - start.means
    damping = recipe.inertia * np.bincount(speech[0].senones)[:, None]
    np.testing.assert_allclose(recipe.acoustic_scale * step * damping / start.variances, slopes, rtol=0.01, atol=0.05)


@given(st.integers(0, 10**6), st.floats(0.01, 100), st.integers(0, 50), st.integers(1, 500))
def test_variances_and_weights_stay_positive_whatever_competes(seed, distance, right_frames, wrong_frames):
    random = np.random.default_rng(seed)
    model = MixtureModel([0], [3], [0.98, 0.01, 0.01], random.normal(size=(3, 2)), random.lognormal(size=(3, 2)))
    right, wrong = (
        Scorer(model).accumulate(random.normal(0, distance, (count, 2)).astype(np.float32), np.zeros(count, int))
        for count in (right_frames, wrong_frames)
    )
    updated = extended_baum_welch(model, right, wrong, np.ones(1), Recipe(inertia=0, variance_rate=1))
    assert updated.fault() is None
    assert (updated.variances > SMALLEST_VARIANCE).all()  # Without the help of the floor.
    assert (updated.weights > 0).all()


def test_an_utterances_offset_is_its_distance_from_its_senones():
    frames = np.array([[1], [11], [-1], [9]], np.float32)
    archive = FrameArchive(frames, np.array([0, 1, 0, 1]), utterance_lengths=np.array([2, 2]))
    model = MixtureModel([0, 1], [1, 2], [1, 0.75, 0.25], [[0], [8], [16]], np.ones((3, 1)))
    assert Pieces.of(archive, [[], []]).offsets(model).tolist() == [[1], [-1]]


def test_rare_senones_borrow_their_phone_state():
    tying = Tying(np.array([0, 100, 100, 3, 0, 3]), np.array([0, 1, 0, 0, 1, 1]), 4)
    assert tying.kept[tying.numbers].tolist() == [0, 1, 2, 0, 1, 1]
    whole = tying.untied(MixtureModel([0, 1, 2], [1, 2, 1], [1, 0.5, 0.5, 1], [[0], [4], [6], [9]], np.ones((4, 1))))
    assert whole.components.tolist() == [1, 2, 1, 1, 1, 1]
    assert whole.means.ravel().tolist() == [0, 4, 6, 9, 0, 5, 5]
