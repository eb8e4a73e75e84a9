"""Kaldi's `final.mdl`: a transition model, which is kept as it is, and a mixture for each pdf."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.model import Mixture, MixtureModel
from voxfit_streams.outputs import OutputFile
from voxfit_tools.frames.kaldi.stream import KaldiStream, encode, open_kaldi

Topology = dict[int, list[list[int]]]
"""For each phone, for each of its states, where its transitions lead."""


@dataclass(frozen=True, eq=False)
class KaldiModel:
    """A GMM system's model, with its transitions as the bytes that were read."""

    path: Path
    binary: bool
    transition_model: bytes
    pdfs: np.ndarray
    """For each transition id, which count from 1, its pdf."""
    self_loops: np.ndarray
    """For each transition id, whether it stays in its state."""
    mixtures: MixtureModel


def read_model(path: Path) -> KaldiModel:
    with open_kaldi(path) as stream:
        stream.start_object()
        stream.expect("<TransitionModel>")
        stream.expect("<Topology>")
        pdfs, self_loops = _read_transitions(
            stream, _binary_topology(stream) if stream.binary else _text_topology(stream)
        )
        end = stream.file.tell()
        if stream.token() != "<DIMENSION>":
            raise VoxfitError(f"{path} holds no Gaussian mixtures. Give the GMM system's final.mdl.")
        stream.integer()
        stream.expect("<NUMPDFS>")
        count = stream.integer()
        if count != pdfs.max() + 1 or pdfs.min() < 0:
            raise ValueError(f"it has {count} pdfs, and transitions for {pdfs.max() + 1}")
        mixtures = MixtureModel.from_mixtures({pdf: read_mixture(stream) for pdf in range(count)})
        if fault := mixtures.fault():
            raise ValueError(fault)
        stream.file.seek(0)
        return KaldiModel(path, stream.binary, stream.file.read(end), pdfs, self_loops, mixtures)


def export_model(model: MixtureModel, base: KaldiModel, path: Path) -> None:
    """Write `model` with the transitions of `base`, binary or text as it is. Missing pdfs take one Gaussian from it."""
    whole = model if np.array_equal(model.senones, base.mixtures.senones) else model.filled_from(base.mixtures)
    items: list[str | int | np.ndarray] = ["<DIMENSION>", whole.dimensions, "<NUMPDFS>", len(whole.senones)]
    for weights, means, variances in whole.mixtures().values():
        weights = np.maximum(weights, np.finfo(np.float32).tiny)
        constants = np.log(weights) - 0.5 * (np.log(2 * math.pi * variances) + means**2 / variances).sum(axis=1)
        items += ["<DiagGMM>", "<GCONSTS>", constants, "<WEIGHTS>", weights]
        items += ["<MEANS_INVVARS>", means / variances, "<INV_VARS>", 1 / variances, "</DiagGMM>"]
    with OutputFile(path, [base.path]).writing() as staging:
        staging.write_bytes(base.transition_model + b"".join(encode(item, base.binary) for item in items))


def _binary_topology(stream: KaldiStream) -> Topology:
    stream.packed_integers()
    entry_of_phone = stream.packed_integers()
    count, pdf_classes = stream.integer(), 1
    if count == -1:  # Marks states whose self-loop has a pdf of its own.
        count, pdf_classes = stream.integer(), 2
    entries = {}
    for entry in range(count):
        states = entries[entry] = list[list[int]]()
        for _ in range(stream.integer()):
            for _ in range(pdf_classes):
                stream.integer()
            targets_and_probabilities = [stream.integer() for _ in range(2 * stream.integer())]
            states.append(targets_and_probabilities[::2])
    stream.expect("</Topology>")
    return {phone: entries[entry] for phone, entry in enumerate(entry_of_phone) if entry in entries}


def _text_topology(stream: KaldiStream) -> Topology:
    topology: Topology = {}
    states: list[list[int]] = []
    while (token := stream.token()) != "</Topology>":
        if token == "<ForPhones>":
            states = []
            topology |= {int(phone): states for phone in iter(stream.token, "</ForPhones>")}
        elif token == "<State>":
            states.append([])
        elif token == "<Transition>" and states:
            states[-1].append(stream.integer())
    return topology


def _read_transitions(stream: KaldiStream, topology: Topology) -> tuple[np.ndarray, np.ndarray]:
    """Transition ids number the transitions of each listed (phone, state, pdf) in turn."""
    kind = stream.expect("<Triples>", "<Tuples>")
    pdfs, self_loops = [0], [False]
    for _ in range(stream.integer()):
        phone, state, forward_pdf = stream.integer(), stream.integer(), stream.integer()
        loop_pdf = stream.integer() if kind == "<Tuples>" else forward_pdf
        if not 0 <= state < len(topology.get(phone, [])):
            raise ValueError(f"its topology has no state {state} of phone {phone}")
        self_loops += [target == state for target in topology[phone][state]]
        pdfs += [loop_pdf if target == state else forward_pdf for target in topology[phone][state]]
    stream.expect(kind.replace("<", "</"))
    stream.expect("<LogProbs>")
    if stream.floats().size != len(pdfs):
        raise ValueError("its transition probabilities do not match its topology")
    stream.expect("</LogProbs>")
    stream.expect("</TransitionModel>")
    return np.array(pdfs, np.int32), np.array(self_loops)


def read_mixture(stream: KaldiStream) -> Mixture:
    stream.expect("<DiagGMM>")
    if stream.expect("<GCONSTS>", "<WEIGHTS>") == "<GCONSTS>":
        stream.floats()
        stream.expect("<WEIGHTS>")
    weights = stream.floats().ravel()
    stream.expect("<MEANS_INVVARS>")
    scaled_means = stream.floats()
    stream.expect("<INV_VARS>")
    variances = 1 / stream.floats().astype(np.float64)
    stream.expect("</DiagGMM>")
    return Mixture(weights, scaled_means * variances, variances)
