"""Margin training of a model that has states of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from voxfit_models.mixture.margin.graph import Hmms
from voxfit_models.mixture.margin.mmi import MarginTrainer
from voxfit_models.mixture.margin.pauses import cut_at_pauses
from voxfit_models.mixture.margin.pieces import Pieces
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.rare import is_rare
from voxfit_models.mixture.states.acoustics import Acoustics
from voxfit_models.mixture.states.speech import STATES, Labels, Speech, Tied, heard_context


def widen_margin(
    model: Acoustics, speech: Speech, labels: Labels, recipe: Recipe, seed: int, jobs: int
) -> Iterator[Acoustics]:
    """The model after each pass of boosted MMI. Each pass hears each utterance in another voice."""
    pieces, phones = _pieces(speech, labels, model.tied), model.tied.roots // STATES
    trainer = MarginTrainer.prepare(pieces, phones, speech.language, _hmms(speech, model), recipe)
    movable = ~is_rare(model.frames, model.mixtures.dimensions)
    for _, mixtures in trainer.passes(model.mixtures, movable, seed, jobs):
        yield replace(model, mixtures=mixtures)


def _pieces(speech: Speech, labels: Labels, tied: Tied) -> Pieces:
    names, senones = np.array(speech.phones), tied.senones(speech.contexts).astype(np.int16)
    places: list[tuple[int, slice]] = []
    transcripts: list[Sequence[str]] = []
    for utterance, own in labels.items():
        states, start = speech.contexts.roots[own], 0
        said = speech.transcripts[utterance]
        for length, words in cut_at_pauses(said, names[states // STATES], states, speech.language):
            places.append((utterance, slice(start, start := start + length)))
            transcripts.append(words)

    def frames(piece: int, number: int) -> np.ndarray:
        # Utterances start at different voices, so that each pass has as many streamed ones as whole ones.
        utterance, rows = places[piece]
        return speech.frames(utterance, tied.space, number + utterance % 2)[rows]

    return Pieces(transcripts, [senones[labels[utterance][rows]] for utterance, rows in places], frames)


def _hmms(speech: Speech, model: Acoustics) -> Hmms:
    number, silence = {phone: at for at, phone in enumerate(speech.phones)}, speech.language.silence

    @cache
    def look_up(phone: str, left: str, right: str, position: str) -> tuple[list[int], int]:
        left, right = heard_context(left, right, position, silence)
        first = STATES * number[phone]
        return model.tied.leaves[first : first + STATES, number[left], number[right]].tolist(), number[phone]

    return Hmms(look_up, model.transitions, silence)
