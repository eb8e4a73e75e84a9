"""Which senones and transition matrix each phone has in each context."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

POSITIONS = "ibes"
"""A phone's place in its word: internal, beginning, end, or a single phone."""
SILENCE = "SIL"
MISSING = -1
MOST_PHONES = 255
"""The decoder has a byte for a phone."""


@dataclass(frozen=True, eq=False)
class ModelDefinition:
    """A list of HMMs, first those of the phones without context, and a table that chooses among them."""

    phones: tuple[str, ...]
    filler_phones: frozenset[str]
    senone_count: int
    hmm_phones: np.ndarray
    """For each HMM, the number of its phone."""
    senones: np.ndarray
    """HMMs x emitting states."""
    transition_ids: np.ndarray
    triphones: np.ndarray
    """Position x phone x left x right: the number of an HMM, or MISSING."""

    def row(self, phone: str, left: str = SILENCE, right: str = SILENCE, position: str = "i") -> int:
        """The HMM that the decoder uses: the triphone in any position, else next to silence, else the bare phone."""
        left, right = (SILENCE if side in self.filler_phones else side for side in (left, right))
        outer = (SILENCE if position in "bs" else left, SILENCE if position in "es" else right)
        number = self._phone_numbers
        for before, after in ((left, right), outer):
            for place in position + POSITIONS:
                row = self.triphones[POSITIONS.index(place), number[phone], number[before], number[after]]
                if row != MISSING:
                    return int(row)
        return number[phone]

    @cached_property
    def phone_states(self) -> np.ndarray:
        """For each senone, the senone of the same phone and state without context."""
        states = np.zeros(self.senone_count, np.int64)
        states[self.senones] = self.senones[self.hmm_phones]
        return states

    @cached_property
    def senone_phones(self) -> np.ndarray:
        """For each senone, the number of its phone."""
        phones = np.zeros(self.senone_count, np.int64)
        phones[self.senones] = self.hmm_phones[:, None]
        return phones

    @cached_property
    def _phone_numbers(self) -> dict[str, int]:
        return {phone: number for number, phone in enumerate(self.phones)}

    def without_repeats(self) -> ModelDefinition:
        """The same choices, from a list that has each HMM once."""
        hmms = np.column_stack([self.hmm_phones, self.transition_ids, self.senones])
        _, firsts, kinds = np.unique(hmms, axis=0, return_index=True, return_inverse=True)
        kept = np.sort(firsts)  # The phones without context stay first.
        numbers = np.searchsorted(kept, firsts[kinds])
        return replace(
            self,
            hmm_phones=self.hmm_phones[kept],
            senones=self.senones[kept],
            transition_ids=self.transition_ids[kept],
            triphones=np.where(self.triphones == MISSING, MISSING, numbers[self.triphones]).astype(np.int32),
        )


def no_triphones(phones: int) -> np.ndarray:
    return np.full((len(POSITIONS), phones, phones, phones), MISSING, np.int32)
