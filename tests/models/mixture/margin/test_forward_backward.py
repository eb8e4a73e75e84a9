"""Networks, graphs and the kernels together, against an enumeration of sentences that uses none of them."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from tests.models.mixture.margin.tiny_language import HMMS, LANGUAGE, SENONES, TRANSITIONS, WORDS, look_up
from voxfit_models.mixture.margin.forward_backward import Trellis, forward_backward
from voxfit_models.mixture.margin.graph import expand, minimise
from voxfit_models.native.lanes import LANES

SCALE = 0.5


def sentences(room):
    """Words, phones and weight of everything that has at most `room` phones. None is a pause."""
    yield (), (), 1
    for word, phones in [(None, ("SIL",)), *((name, sound) for name in WORDS for sound in WORDS[name])]:
        if len(phones) <= room:
            weight = word_weight(word) if word else 0.1
            for words, rest, more in sentences(room - len(phones)):
                yield (word,) * bool(word) + words, phones + rest, weight * more


def word_weight(word):
    return 0.7 * LANGUAGE.unigrams[word] ** 2


def paths(hmms, frames, state=0):
    """Senones and weight of each way through `hmms` in exactly `frames`."""
    if not hmms or not frames:
        yield from [((), 1)] * (not hmms and not frames)
        return
    senones, matrix = hmms[0]
    for target in np.flatnonzero(TRANSITIONS[matrix, state]):
        for rest, weight in paths(hmms[target // 2 :], frames - 1, target % 2):
            yield (senones[state], *rest), TRANSITIONS[matrix, state, target] * weight


def brute_force(likelihoods, only=None):
    frames, posteriors = np.arange(len(likelihoods)), np.zeros(likelihoods.shape)
    for words, phones, weight in sentences(len(frames) - 1):
        if only is not None:
            weight *= (words == only) / np.prod([word_weight(word) for word in words])
        padded = ("SIL", "SIL", *phones, "SIL")
        hmms = [look_up(padded[at], padded[at - 1], padded[at + 1], "") for at in range(1, len(padded) - 1)]
        for senones, moves in paths(hmms, len(frames)) if weight else ():
            posteriors[frames, senones] += (weight * moves) ** SCALE * likelihoods[frames, senones].prod(dtype=float)
    return np.log(posteriors[0].sum()), posteriors / posteriors[0].sum()


def run(graph, likelihoods, lengths):
    posteriors = likelihoods.copy()
    return forward_backward(Trellis.of(graph), posteriors, np.pad(lengths, (0, LANES - len(lengths)))), posteriors


def random_likelihoods(frames):
    return np.random.default_rng(0).uniform(0.01, 1, (frames, SENONES, LANES)).astype(np.float32)


@pytest.mark.parametrize("shrink", [minimise, lambda graph: graph])
def test_the_word_loop_equals_enumeration(shrink):
    likelihoods, lengths = random_likelihoods(7), [7, 1, 4, 6]
    totals, posteriors = run(shrink(expand(LANGUAGE.word_loop(3), HMMS, SCALE)), likelihoods, lengths)
    for lane, length in enumerate(lengths):
        total, expected = brute_force(likelihoods[:length, :, lane])
        assert totals[lane] == pytest.approx(total, abs=1e-5)
        np.testing.assert_allclose(posteriors[:length, :, lane], expected, atol=1e-6)


def test_each_lane_follows_its_own_transcript():
    likelihoods, lengths, said = random_likelihoods(7), [7, 6, 3, 7], [("ab", "a"), ("aba",), (), ("a", "a")]
    totals, posteriors = run(expand(LANGUAGE.sentences(said), HMMS, SCALE), likelihoods, lengths)
    for lane, (length, words) in enumerate(zip(lengths, said, strict=True)):
        total, expected = brute_force(likelihoods[:length, :, lane], words)
        assert totals[lane] == pytest.approx(total, abs=1e-5)
        np.testing.assert_allclose(posteriors[:length, :, lane], expected, atol=1e-6)


def test_minimising_shrinks_the_graph_and_changes_no_posterior_of_a_long_utterance():
    graph, likelihoods = expand(LANGUAGE.word_loop(1), HMMS, SCALE), random_likelihoods(3000) ** 5
    assert len(minimise(graph).senones) < len(graph.senones) / 2
    (totals, posteriors), (same_totals, same) = (run(g, likelihoods, [3000] * LANES) for g in (graph, minimise(graph)))
    np.testing.assert_allclose(totals, same_totals, rtol=1e-5)
    np.testing.assert_allclose(posteriors, same, atol=1e-4)


def test_a_transcript_that_cannot_fit_gives_finite_numbers():
    graph = expand(LANGUAGE.sentences([("aba",) * 20]), HMMS, SCALE)
    totals, posteriors = run(graph, random_likelihoods(30) ** 5, [30, 2])
    assert np.isfinite(totals).all()
    assert np.isfinite(posteriors).all()


def test_the_phone_loop_accepts_every_word_and_does_not_grow():
    def loop(length):
        words = {"".join(phones): [phones] for phones in product("AB", repeat=length)}
        return replace(LANGUAGE, pronunciations=words, unigrams=dict.fromkeys(words, 1 / len(words))).word_loop(0)

    assert len(loop(12).arcs) == len(loop(3).arcs)
    steps = {(arc.source, arc.phone, arc.position): arc.target for arc in loop(4).arcs}
    for phones in product("AB", repeat=4):
        node = hub = loop(4).finals[0]
        for phone, position in zip(phones, "biie", strict=True):
            node = steps[node, phone, position]
        assert node == hub
