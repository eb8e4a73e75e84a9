"""The file `mdef`, in Sphinx's text form or PocketSphinx's binary one."""

import struct
from pathlib import Path
from typing import Literal

import numpy as np

from voxfit_tools.recognition.sphinx.arrays import broken
from voxfit_tools.recognition.sphinx.context_tree import NODE, build_tree, walk_tree
from voxfit_tools.recognition.sphinx.definition import MOST_PHONES, POSITIONS, SILENCE, ModelDefinition, no_triphones

BINARY_VERSION = 1
HMM = np.dtype([("sequence", "<u4"), ("transitions", "<i4"), ("about", "u1", 4)])
"""`about` is (position, phone, left, right). A phone without context has one byte there: whether it is a filler."""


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
    strange_phones = definition.hmm_phones.max() >= len(definition.phones)
    if strange_phones or definition.transition_ids.min() < 0 or definition.triphones.max() >= len(definition.senones):
        raise broken(path, "it refers to phones or transitions that it does not have")
    return definition


def compact_definition(definition: ModelDefinition) -> bytes:
    """The binary form, with each HMM listed once and equal branches of the context tree shared."""
    definition = definition.without_repeats()
    phones, (count, states) = definition.phones, definition.senones.shape
    is_filler = np.array([phone in definition.filler_phones for phone in phones])
    silence = phones.index(SILENCE)
    # The decoder looks every other filler up as silence.
    tree = build_tree(definition.triphones, np.union1d(np.flatnonzero(~is_filler), silence))
    hmms = np.zeros(count, HMM)
    hmms["sequence"], hmms["transitions"] = np.arange(count), definition.transition_ids
    hmms["about"][:, 1:] = definition.hmm_phones[:, None]
    hmms["about"][: len(phones), 0] = is_filler
    plain_senones, matrices = definition.senones[: len(phones)].max() + 1, definition.transition_ids.max() + 1
    context_phones = 3
    sizes = [
        len(phones),
        count,
        states,
        plain_senones,
        definition.senone_count,
        matrices,
        count,
        context_phones,
        len(tree),
        silence,
    ]
    names = b"".join(phone.encode() + b"\0" for phone in phones)
    description_bytes = 0
    return b"".join(
        [
            b"BMDF" + struct.pack("<12i", BINARY_VERSION, description_bytes, *sizes),
            names + bytes(-len(names) % 4),
            tree.tobytes(),
            hmms.tobytes(),
            struct.pack("<i", definition.senones.size) + definition.senones.astype("<u2").tobytes(),
        ]
    )


def _from_text(text: str) -> ModelDefinition:
    lines = [fields for line in text.splitlines() if (fields := line.split()) and not line.startswith("#")]
    counts = {name: int(count) for count, name in lines[1:7]}
    rows = lines[7:]
    if lines[0] != ["0.3"] or len(rows) != counts["n_base"] + counts["n_tri"] or any(row[-1] != "N" for row in rows):
        raise ValueError
    phones = tuple(row[0] for row in rows[: counts["n_base"]])
    number = {phone: place for place, phone in enumerate(phones)}
    numbers = np.array([row[5:-1] for row in rows], np.int32)
    if numbers.ndim != 2 or numbers.shape[1] < 2 or len(phones) > MOST_PHONES:
        raise ValueError
    triphones = no_triphones(len(phones))
    for hmm, (phone, left, right, position, *_) in enumerate(rows[len(phones) :], len(phones)):
        triphones[POSITIONS.index(position), number[phone], number[left], number[right]] = hmm
    fillers = frozenset(row[0] for row in rows[: len(phones)] if row[4] == "filler")
    hmm_phones = np.array([number[row[0]] for row in rows])
    return ModelDefinition(
        phones, fillers, counts["n_tied_state"], hmm_phones, numbers[:, 1:], numbers[:, 0], triphones
    )


def _from_binary(content: bytes) -> ModelDefinition:
    """Contexts come from the tree, as in the decoder. The list of HMMs names only one context for each."""
    order: Literal["<", ">"] = "<" if content[:4] == b"BMDF" else ">"
    place = 12 + struct.unpack_from(f"{order}I", content, 8)[0]
    sizes = struct.unpack_from(f"{order}10I", content, place)
    phone_count, count, states, _, senone_count, _, sequences, _, nodes, _ = sizes
    if not 0 < phone_count <= min(count, MOST_PHONES) or not states:
        raise ValueError
    place += 4 * len(sizes)
    names = content[place:].split(b"\0", phone_count)[:phone_count]
    name_bytes = sum(map(len, names)) + phone_count
    place += name_bytes + -name_bytes % 4
    tree = np.frombuffer(content, NODE.newbyteorder(order), nodes, place)
    hmms = np.frombuffer(content, HMM.newbyteorder(order), count, place + tree.nbytes)
    place += tree.nbytes + hmms.nbytes + 4
    senones = np.frombuffer(content, f"{order}u2", sequences * states, place).reshape(-1, states)
    phones = tuple(name.decode() for name in names)
    hmm_phones = np.concatenate([np.arange(phone_count), hmms["about"][phone_count:, 1]])
    fillers = frozenset(phone for phone, filler in zip(phones, hmms["about"][:, 0], strict=False) if filler)
    return ModelDefinition(
        phones,
        fillers,
        senone_count,
        hmm_phones,
        senones[hmms["sequence"]].astype(np.int32),
        hmms["transitions"],
        walk_tree(tree, phone_count),
    )
