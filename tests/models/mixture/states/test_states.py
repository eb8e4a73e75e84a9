from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from tests.models.mixture.margin.tiny_language import HMMS, LANGUAGE, SENONES, WORDS
from voxfit_models.mixture.margin.graph import JUNCTION, expand
from voxfit_models.mixture.states import viterbi
from voxfit_models.mixture.states.cepstra import FrontEnd
from voxfit_models.mixture.states.features import less_running_mean
from voxfit_models.mixture.states.speech import learn_transitions
from voxfit_models.mixture.states.trees import LEFT, RIGHT, Contexts, grow_forest, phone_questions
from voxfit_models.mixture.states.viterbi import SentenceGraph, best_path
from voxfit_models.mixture.states.voices import REAL, Voices


def best_score(graph, scores):
    """Viterbi with dense matrices."""
    with np.errstate(divide="ignore"):
        arcs, now, final = np.log(graph.arcs.toarray()), np.log(graph.start[:, 0]), np.log(graph.final[:, 0])
    is_state = graph.senones != JUNCTION
    for frame in scores:
        now = np.where(is_state, (now[:, None] + arcs).max(axis=0) + frame[graph.senones], -np.inf)
        now = np.where(is_state, now, (now[:, None] + arcs).max(axis=0))
    return (now + final).max()


@given(st.lists(st.sampled_from(sorted(WORDS)), max_size=3), st.integers(1, 30), st.integers(0, 9))
def test_the_path_is_as_likely_as_a_plain_search_finds(words, frames, seed):
    graph = expand(LANGUAGE.sentences([words]), HMMS, 1)
    scores = np.random.default_rng(seed).normal(0, 5, (frames, SENONES)).astype(np.float32)
    laid_out = SentenceGraph.of(graph)
    path, best = laid_out.labels[best_path(laid_out, scores, laid_out.labels)], best_score(graph, scores)
    if best == -np.inf:
        assert not len(path)
    else:
        only_path = np.where(np.arange(SENONES) == path[:, None], scores, -np.inf)
        assert best_score(graph, only_path) == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize("misleading", [False, True])
def test_a_long_utterances_window_finds_the_path_of_a_whole_search(monkeypatch, misleading):
    random = np.random.default_rng(0)
    graph = expand(LANGUAGE.sentences([random.choice(sorted(WORDS), 120).tolist()]), HMMS, 1)
    windowed = SentenceGraph.of(graph)
    monkeypatch.setattr(viterbi, "MOST_NODES_SEARCHED_WHOLE", len(graph.senones))
    whole = SentenceGraph.of(graph)
    scores = random.normal(0, 3, (3000, SENONES)).astype(np.float32)
    said = whole.labels[best_path(whole, scores, whole.labels)]
    # If every frame sounds like the first, the window never reaches the end.
    scores[np.arange(len(said)), said[0] if misleading else said] += 30 if misleading else 5
    assert len(viterbi._search(windowed, scores, windowed.labels, viterbi.BEAM)) == (0 if misleading else len(said))
    paths = [each.labels[best_path(each, scores, each.labels)].tolist() for each in (windowed, whole)]
    assert paths[0] == paths[1] and windowed.depths.max() > 8 * viterbi.SPARE_DEPTH


def statistics_of(means, count=100):
    return count * np.column_stack([means, np.square(means) + 1, np.ones(len(means))])


def test_trees_find_the_contexts_that_matter_and_cover_those_never_heard():
    questions = phone_questions(statistics_of([0, 0.1, 5, 5.1])[:, None])
    assert [True, True, False, False] in questions.tolist()
    heard = np.array([row for row in product(range(2), range(4), range(4)) if row[1:] != (3, 3)])
    roots, left, right = heard.T
    means = np.where(roots == 0, 9.0 * (left >= 2), 3.0 * (right == 1))
    forest = grow_forest(Contexts(roots, heard[:, 1:]), statistics_of(means), questions, 2, 2, 100)
    assert [(split.leaf, split.side) for split in forest.splits] == [(0, LEFT), (1, RIGHT)]
    leaves = forest.leaves(4)
    assert len({(leaf, mean) for leaf, mean in zip(leaves[roots, left, right], means, strict=True)}) == 4
    assert leaves[0, 3, 3] == leaves[0, 2, 0] and forest.pruned(1).leaves(4).max() == 2
    assert not grow_forest(Contexts(roots, heard[:, 1:]), statistics_of(means), questions, 2, 9, 800).splits


def test_a_warp_sounds_like_a_higher_voice():
    front_end = FrontEnd(16000)
    noise = np.random.default_rng(0).normal(0, 300, 16000)
    low, high = (
        front_end.log_energies(
            lfilter([1], [1, -1.9 * np.cos(2 * np.pi * hertz / 16000), 0.95**2], noise)  # One formant.
        )
        for hertz in (1000, 1150)
    )
    distances = [
        np.abs(front_end.cepstra(low, warp).mean(0) - front_end.cepstra(high).mean(0))[1:].sum() for warp in (1, 1.15)
    ]
    assert distances[1] < distances[0] / 3


def test_the_running_mean_moves_after_three_seconds():
    normalised = less_running_mean(np.full((400, 2), 18.0), np.full(2, 10.0))
    assert normalised[[0, 299, 300], 0].tolist() == [8, 8, 5]


def test_transitions_follow_the_durations():
    matrices = learn_transitions({0: np.tile(np.repeat([0, 1, 2], [10, 2, 4]), 500)}, 2)
    np.testing.assert_allclose(matrices[0], [[0.9, 0.1, 0, 0], [0, 0.5, 0.5, 0], [0, 0, 0.75, 0.25]], atol=0.01)
    np.testing.assert_allclose(matrices.sum(axis=2), 1)


def test_made_up_voices_differ_and_the_real_one_is_left_alone():
    front_end = FrontEnd(16000)
    energies = front_end.log_energies(np.random.default_rng(0).normal(0, 300, 4000))
    voices, real = Voices(front_end, [energies], seed=0), front_end.cepstra(energies)
    np.testing.assert_allclose(voices.cepstra(0, REAL), real - real.mean(axis=0), atol=1e-4)
    assert len({voices.cepstra(0, voice).tobytes() for voice in range(6)}) == 6
