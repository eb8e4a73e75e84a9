"""A model's `mdef`: which senones and transition matrix each phone has in each context."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from voxfit_tools.recognition.sphinx.arrays import broken

POSITIONS = "ibes"
"""A phone's place in its word: internal, beginning, end, or a single phone."""
SILENCE = "SIL"


@dataclass(frozen=True, eq=False)
class ModelDefinition:
    """A table with one row per HMM: first each phone without context, then the triphones."""

    phones: tuple[str, ...]
    filler_phones: frozenset[str]
    senone_count: int
    contexts: np.ndarray
    """Rows x 4: the numbers of the phone, its left and right neighbours (or -1), and its position."""
    senones: np.ndarray
    """Rows x emitting states."""
    transition_ids: np.ndarray

    def row(self, phone: str, left: str = SILENCE, right: str = SILENCE, position: str = "i") -> int:
        """The HMM that the decoder uses: the triphone in any position, else next to silence, else the bare phone."""
        left, right = (SILENCE if side in self.filler_phones else side for side in (left, right))
        outer = (SILENCE if position in "bs" else left, SILENCE if position in "es" else right)
        number = self._phone_numbers
        for before, after in ((left, right), outer):
            for place in position + POSITIONS:
                row = self._rows.get((number[phone], number[before], number[after], POSITIONS.index(place)))
                if row is not None:
                    return row
        return number[phone]

    def word_rows(self, phones: Sequence[str], left: str = SILENCE, right: str = SILENCE) -> list[int]:
        """The HMMs of one pronunciation, between the last phone of the word before and the first of the next."""
        positions = "s" if len(phones) == 1 else "b" + "i" * (len(phones) - 2) + "e"
        padded = [left, *phones, right]
        return [self.row(padded[at + 1], padded[at], padded[at + 2], place) for at, place in enumerate(positions)]

    @cached_property
    def phone_states(self) -> np.ndarray:
        """For each senone, the senone of the same phone and state without context."""
        states = np.zeros(self.senone_count, np.int64)
        states[self.senones] = self.senones[self.contexts[:, 0]]
        return states

    @cached_property
    def senone_phones(self) -> np.ndarray:
        """For each senone, the number of its phone."""
        phones = np.zeros(self.senone_count, np.int64)
        phones[self.senones] = self.contexts[:, :1]
        return phones

    @cached_property
    def _phone_numbers(self) -> dict[str, int]:
        return {phone: number for number, phone in enumerate(self.phones)}

    @cached_property
    def _rows(self) -> dict[tuple[int, ...], int]:
        return {tuple(context): row for row, context in enumerate(self.contexts.tolist())}


def read_model_definition(path: Path) -> ModelDefinition:
    content = path.read_bytes()
    try:
        definition = _from_binary(content) if content[:4] in (b"BMDF", b"FDMB") else _from_text(content.decode())
    except (ValueError, LookupError, OverflowError, struct.error) as error:
        raise broken(path, "this is not a whole Sphinx model definition") from error
    if SILENCE not in definition.phones:
        raise broken(path, f"it has no {SILENCE} phone")
    if definition.senones.min() < 0 or definition.senones.max() != definition.senone_count - 1:
        raise broken(path, f"its senones are not the {definition.senone_count} that it declares")
    if definition.contexts[:, :3].max() >= len(definition.phones) or definition.transition_ids.min() < 0:
        raise broken(path, "it refers to phones or transitions that it does not have")
    return definition


def _from_text(text: str) -> ModelDefinition:
    lines = [fields for line in text.splitlines() if (fields := line.split()) and not line.startswith("#")]
    counts = {name: int(count) for count, name in lines[1:7]}
    rows = lines[7:]
    if lines[0] != ["0.3"] or len(rows) != counts["n_base"] + counts["n_tri"] or any(row[-1] != "N" for row in rows):
        raise ValueError
    phones = tuple(row[0] for row in rows[: counts["n_base"]])
    number = {phone: place for place, phone in enumerate(phones)} | {"-": -1}
    contexts = [(number[row[0]], number[row[1]], number[row[2]], POSITIONS.find(row[3])) for row in rows]
    numbers = np.array([row[5:-1] for row in rows], np.int32)
    if numbers.shape[1] < 2:
        raise ValueError
    fillers = frozenset(row[0] for row in rows[: len(phones)] if row[4] == "filler")
    return ModelDefinition(phones, fillers, counts["n_tied_state"], np.array(contexts), numbers[:, 1:], numbers[:, 0])


def _from_binary(content: bytes) -> ModelDefinition:
    order = "<" if content[:4] == b"BMDF" else ">"
    place = 12 + struct.unpack_from(f"{order}I", content, 8)[0]
    phone_count, rows, states, _, senone_count, _, sequences, _, nodes, _ = struct.unpack_from(
        f"{order}10I", content, place
    )
    if not 0 < phone_count <= rows or not states:
        raise ValueError
    names = content[place + 40 :].split(b"\0", phone_count)[:phone_count]
    place += 40 + (sum(map(len, names)) + phone_count + 3) // 4 * 4 + 8 * nodes
    layout = np.dtype([("sequence", f"{order}u4"), ("transitions", f"{order}i4"), ("context", "u1", 4)])
    table = np.frombuffer(content, layout, rows, place)
    senones = np.frombuffer(content, f"{order}u2", sequences * states, place + table.nbytes + 4).reshape(-1, states)
    phones = tuple(name.decode() for name in names)
    # A triphone stores (position, phone, left, right); a bare phone stores only whether it is a filler.
    contexts = np.roll(table["context"].astype(np.int64), -1, axis=1)
    contexts[:phone_count] = -1
    contexts[:phone_count, 0] = np.arange(phone_count)
    fillers = frozenset(phone for phone, filler in zip(phones, table["context"][:, 0], strict=False) if filler)
    return ModelDefinition(
        phones, fillers, senone_count, contexts, senones[table["sequence"]].astype(np.int32), table["transitions"]
    )
