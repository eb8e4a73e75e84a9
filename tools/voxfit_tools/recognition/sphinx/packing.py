"""Mixtures of unequal sizes, in codebooks of the one size that a Sphinx model allows.

Several senones share a codebook, each with a weight of zero on the others' Gaussians. The decoder has no true zero,
and lets those count at e⁻²⁶. Its search bears that, but its lookahead can get stuck in a phone that has borrowed
another's sound. The lookahead scores the senones without context, so these share only with their own phone.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from voxfit_models.mixture.model import MixtureModel

EMPTY_SLOT_MEAN = 1e4
"""The decoder picks its best Gaussians without their weights, so an empty slot must lie far from every frame."""
SMALLEST_WEIGHT = 1e-30
"""A weight of exactly zero means that the Gaussian is another senone's."""
WIDEST_WORTH_TRYING = 16
BYTES_WORTH_SPEED = 1.02
"""The decoder sums over a whole codebook for each senone, so a narrower one may take this much more room."""


@dataclass(frozen=True, eq=False)
class Packed:
    """A model's arrays as its files hold them."""

    codebooks: np.ndarray
    """For each senone, the number of its codebook."""
    weights: np.ndarray
    """Senones x slots."""
    means: np.ndarray
    """Codebooks x slots x dimensions."""
    variances: np.ndarray

    @property
    def shared(self) -> bool:
        return not np.array_equal(self.codebooks, np.arange(len(self.codebooks)))


def pack(model: MixtureModel, phones: np.ndarray, phone_states: np.ndarray) -> Packed:
    """`phones` and `phone_states` are by senone. Those with the very same Gaussians, as rare ones have, share slots."""
    mixtures = list(model.mixtures().values())
    firsts: dict[bytes, int] = {}
    twins = [firsts.setdefault(each.means.tobytes() + each.variances.tobytes(), at) for at, each in enumerate(mixtures)]
    sizes = {senone: len(mixtures[senone].weights) for senone in firsts.values()}
    width, filled = _best_layout(sizes, phones.tolist(), phone_states.tolist(), model)

    means = np.full((len(filled), width, model.dimensions), EMPTY_SLOT_MEAN, np.float32)
    variances, places = np.ones_like(means), {}
    for codebook, senones in enumerate(sorted(filled)):
        start = 0
        for senone in senones:
            slots = slice(start, start + sizes[senone])
            means[codebook, slots], variances[codebook, slots] = mixtures[senone].means, mixtures[senone].variances
            places[senone], start = (codebook, slots), slots.stop
    weights = np.zeros((len(mixtures), width), np.float32)
    for senone, twin in enumerate(twins):
        weights[senone, places[twin][1]] = np.maximum(mixtures[senone].weights, SMALLEST_WEIGHT)
    return Packed(np.array([places[twin][0] for twin in twins]), weights, means, variances)


def _best_layout(
    sizes: dict[int, int], phones: list[int], states: list[int], model: MixtureModel
) -> tuple[int, list[list[int]]]:
    """The slots in a codebook, and each codebook's senones."""
    largest = max(sizes.values())
    layouts = {
        width: _fill(sizes, phones, states, width) for width in range(largest, max(largest, WIDEST_WORTH_TRYING) + 1)
    }
    floats = {
        width: width * (len(filled) * 2 * model.dimensions + len(model.senones)) for width, filled in layouts.items()
    }
    width = min(width for width in layouts if floats[width] <= BYTES_WORTH_SPEED * min(floats.values()))
    return width, layouts[width]


def _fill(sizes: dict[int, int], phones: list[int], states: list[int], width: int) -> list[list[int]]:
    plain: defaultdict[int, dict[int, int]] = defaultdict(dict)
    in_context: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for senone, size in sizes.items():
        (plain if states[senone] == senone else in_context)[phones[senone]][senone] = size
    filled = []
    for phone, own in plain.items():
        for senones in _best_fit(own, states, width):
            guests = _fullest(in_context[phone], width - sum(own[senone] for senone in senones))
            in_context[phone] = {senone: size for senone, size in in_context[phone].items() if senone not in guests}
            filled.append([*senones, *guests])
    others = {senone: size for own in in_context.values() for senone, size in own.items()}
    return filled + _best_fit(others, states, width)


def _fullest(sizes: dict[int, int], room: int) -> tuple[int, ...]:
    """The senones that fill most of the room."""
    by_total: dict[int, tuple[int, ...]] = {0: ()}
    for senone in sorted(sizes, key=lambda senone: -sizes[senone]):
        for total, chosen in list(by_total.items()):
            if total + sizes[senone] <= room:
                by_total.setdefault(total + sizes[senone], (*chosen, senone))
    return by_total[max(by_total)]


def _best_fit(sizes: dict[int, int], states: list[int], width: int) -> list[list[int]]:
    """Largest first, each into the fullest codebook that has room; among those, the one of the nearest phone."""
    filled: list[list[int]] = []
    by_room: defaultdict[int, list[list[int]]] = defaultdict(list)
    for senone in sorted(sizes, key=lambda senone: (-sizes[senone], states[senone])):
        room = next((room for room in range(sizes[senone], width) if by_room[room]), width)
        if room == width:
            filled.append(senones := [])
        else:
            distances = [abs(states[members[0]] - states[senone]) for members in by_room[room]]
            senones = by_room[room].pop(distances.index(min(distances)))
        senones.append(senone)
        by_room[room - sizes[senone]].append(senones)
    return filled
