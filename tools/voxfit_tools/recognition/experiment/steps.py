"""Slow steps, each kept on disk under a hash of its inputs, so that a later run repeats none of them."""

import hashlib
import importlib.metadata
import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.progress import Progress
from voxfit_tools.frames.npz import load_archive, save_archive
from voxfit_tools.recognition.align import align
from voxfit_tools.recognition.corpora.dictionary import Dictionary
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.decode import Decoding, Settings, decode, decoder_settings
from voxfit_tools.recognition.experiment.prescoring import PrescoringSession, can_prescore
from voxfit_tools.recognition.scoring.transcripts import Transcripts
from voxfit_tools.recognition.sphinx.language_model import sayable_words
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx.workers import Workers
from voxfit_tools.recognition.sphinx_model import read_model

WORK_VERSION = 3
"""Part of every hash, as are the versions of voxfit and PocketSphinx: work of other versions is never read."""
UTTERANCES_PER_STEP = 1000

Decode = Callable[[Sequence[Utterance], Progress], Decoding]


@dataclass(frozen=True, eq=False)
class Steps:
    """Aligns and decodes through a folder of earlier results."""

    folder: Path
    corpus: Corpus
    base: SphinxModel
    settings: Settings
    jobs: int
    progress: Progress
    workers: Workers
    """They stay for the whole experiment, since loading the scoring code takes longer than many a decoding."""

    def stored(self, name: str, inputs: object, write: Callable[[Path], object]) -> Path:
        """The file or folder that `write` makes from `inputs`, with the base model and the dictionary."""
        digest = hashlib.sha256(repr((self._common_inputs, inputs)).encode()).hexdigest()[:20]
        path = self.folder / f"{digest}-{name}"
        if not path.exists():
            # A rename makes a folder appear whole, too.
            with tempfile.TemporaryDirectory(dir=self.folder, prefix=".voxfit-partial-") as scratch:
                write(Path(scratch) / name)
                (Path(scratch) / name).replace(path)
        return path

    def aligned(self, utterances: Sequence[Utterance], stage: str) -> tuple[FrameArchive | None, dict[str, str]]:
        """Frames before any feature transform (None if no utterance aligns), and why the others failed."""

        def write(folder: Path) -> None:
            alignment = align(
                utterances, self.base, self.dictionary, raw=True, jobs=self.jobs, progress=self.named(stage)
            )
            _write_json(folder / "failed.json", alignment.failed)
            if alignment.aligned:
                save_archive(alignment.archive(), folder / "frames.npz")

        folder = self.stored("alignment", identities(utterances), write)
        failed = json.loads((folder / "failed.json").read_bytes())
        return load_archive(folder / "frames.npz") if len(failed) < len(utterances) else None, failed

    def decoded(self, utterances: Sequence[Utterance], model: Path, stage: str, streaming: bool = False) -> Decoding:
        """By a fresh decoder as a user would run it, so with its true costs."""

        def run(some: Sequence[Utterance], progress: Progress) -> Decoding:
            inputs = some, read_model(model), self.dictionary, self.corpus.language_model()
            return decode(*inputs, settings=self.settings, streaming=streaming, jobs=self.jobs, progress=progress)

        return self._in_portions(run, "streaming" if streaming else "decoding", utterances, model, stage)

    def heard(self, utterances: Sequence[Utterance], model: Path, stage: str) -> Transcripts:
        """The hypotheses of `decoded`, by the quickest way."""
        acoustics = read_model(model)
        if not can_prescore(acoustics):
            return self.decoded(utterances, model, stage).hypotheses

        def run(some: Sequence[Utterance], progress: Progress) -> Decoding:
            language_model = self.corpus.language_model()
            sayable = sayable_words(language_model, self.dictionary)
            chosen = decoder_settings(self.workers, acoustics, sayable, language_model, self.settings)
            heard = self.workers.map(PrescoringSession, PrescoringSession.decode, some, chosen, stage, progress)
            return Decoding(dict(zip([each.id for each in some], heard, strict=True)), 0)

        return self._in_portions(run, "hypotheses", utterances, model, stage).hypotheses

    def _in_portions(
        self, run: Decode, name: str, utterances: Sequence[Utterance], model: Path, stage: str
    ) -> Decoding:
        hypotheses: Transcripts = {}
        cpu_seconds, memory_bytes = 0.0, 0
        inputs = _folder_digest(model), self.search
        for start in range(0, len(utterances), UTTERANCES_PER_STEP):
            some = utterances[start : start + UTTERANCES_PER_STEP]

            def write(path: Path, some: Sequence[Utterance] = some, start: int = start) -> None:
                decoding = run(some, lambda _, done, __: self.progress(stage, start + done, len(utterances)))
                _write_json(path, vars(decoding))

            found = json.loads(self.stored(f"{name}.json", (inputs, identities(some)), write).read_bytes())
            hypotheses |= {utterance: tuple(words) for utterance, words in found["hypotheses"].items()}
            cpu_seconds += found["cpu_seconds"]
            memory_bytes = max(memory_bytes, found["memory_bytes"])
        return Decoding(hypotheses, cpu_seconds, memory_bytes)

    def named(self, stage: str) -> Progress:
        return lambda _, done, total: self.progress(stage, done, total)

    def scored(self, raw: FrameArchive) -> FrameArchive:
        """The frames as the base model scores them."""
        transform = self.base.transform
        return raw if transform is None else replace(raw, frames=raw.frames @ transform.T)

    @cached_property
    def dictionary(self) -> Dictionary:
        return self.corpus.dictionary(self.base)

    @cached_property
    def search(self) -> tuple[str, str]:
        """What a step that decodes depends on besides."""
        return _file_digest(self.corpus.language_model()), self.settings

    @cached_property
    def _common_inputs(self) -> str:
        versions = WORK_VERSION, *map(importlib.metadata.version, ("voxfit", "pocketsphinx"))
        return hashlib.sha256(repr((versions, _folder_digest(self.base.folder), self.dictionary)).encode()).hexdigest()


def identities(utterances: Sequence[Utterance]) -> list[tuple[object, ...]]:
    """What must be the same for stored work on these utterances to hold."""
    files = (utterance.audio.stat() for utterance in utterances)
    return [(each, file.st_size, file.st_mtime_ns) for each, file in zip(utterances, files, strict=True)]


def utterance_ids(archive: FrameArchive) -> list[str]:
    assert archive.utterance_ids is not None
    return archive.utterance_ids.tolist()


def frames_of(archive: FrameArchive, ids: Sequence[str]) -> FrameArchive:
    """The part of `archive` with these utterances, in the archive's order."""
    assert archive.utterance_ids is not None and archive.utterance_lengths is not None
    wanted = np.isin(archive.utterance_ids, ids)
    rows = np.repeat(wanted, archive.utterance_lengths)
    return FrameArchive(
        archive.frames[rows], archive.senones[rows], archive.utterance_ids[wanted], archive.utterance_lengths[wanted]
    )


def _write_json(path: Path, content: object) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _folder_digest(folder: Path) -> list[tuple[str, str]]:
    return [(path.name, _file_digest(path)) for path in sorted(folder.iterdir()) if path.is_file()]
