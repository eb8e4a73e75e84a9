"""Speech corpora, laid out for SphinxTrain or as Kaldi data folders."""

import logging
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.dictionary import Dictionary, read_dictionary
from voxfit_tools.recognition.sphinx_model import EN_US, SphinxModel
from voxfit_tools.recognition.text import fold, read_lines, some
from voxfit_tools.recognition.transcripts import read_transcripts

Part = Literal["train", "test"]

AUDIO_SUFFIXES = (".wav", ".flac", ".sph", ".nist", ".WAV", ".FLAC", ".SPH", "")
DICTIONARIES = ("*.dic", "*.dict", "lexicon.txt", "dict/lexicon.txt", "local/dict/lexicon.txt")
LANGUAGE_MODELS = ("*.lm", "*.arpa", "*.lm.bin", "*.lm.DMP", "*.lm.gz", "*.arpa.gz")
HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class Utterance:
    id: str
    speaker: str
    audio: Path
    words: tuple[str, ...]
    """Case-folded, without silence and noise."""
    span: tuple[float, float] | None = None
    """Its start and end in seconds, if it is part of a longer recording."""


@dataclass(frozen=True)
class Corpus:
    """A corpus folder. Its files are read when they are asked for, so that a job needs only those it uses."""

    folder: Path
    dictionary_file: Path | None = None
    """Overrides the folder's own."""
    language_model_file: Path | None = None

    def utterances(self, part: Part) -> list[Utterance]:
        if (self.folder / part / "wav.scp").is_file():
            utterances = _kaldi_utterances(self.folder, part)
        elif lists := sorted(self.folder.glob(f"etc/*{part}.fileids")):
            utterances = _sphinx_utterances(self.folder, _only(lists, "Keep one of them."))
        else:
            raise VoxfitError(
                f"{self.folder} has no {part} part: neither etc/NAME_{part}.fileids (SphinxTrain) "
                f"nor {part}/wav.scp (Kaldi). Give the folder that holds etc/ and wav/, or train/ and test/."
            )
        if not utterances:
            raise VoxfitError(f"The {part} part of {self.folder} lists no utterances.")
        return utterances

    def dictionary(self, model: SphinxModel) -> Dictionary:
        """The words that `model` can say, less its fillers; from PocketSphinx's en-us if the corpus has none."""
        path = self.dictionary_file or self._find(DICTIONARIES, "--dict") or _en_us("cmudict-en-us.dict", "--dict")
        entries = read_dictionary(path, model.definition.phones)
        return {word: sounds for word, sounds in entries.items() if word not in model.fillers}

    def language_model(self) -> Path:
        path = self.language_model_file or self._find(LANGUAGE_MODELS, "--lm") or _en_us("en-us.lm.bin", "--lm")
        if not path.is_file():
            raise VoxfitError(f"{path} is not a file. Give --lm an ARPA or binary Sphinx language model.")
        return path.absolute()

    def _find(self, patterns: Sequence[str], option: str) -> Path | None:
        for pattern in patterns:
            if found := sorted([*self.folder.glob(f"etc/{pattern}"), *self.folder.glob(pattern)]):
                return _only(found, f"Choose one with {option}.")
        return None


def hold_out_speakers(
    utterances: Sequence[Utterance], share: float = HELD_OUT_SHARE, seed: int = 0
) -> tuple[list[Utterance], list[Utterance]]:
    """Split into utterances to train on and those of `share` of the speakers; of the utterances, if one spoke all."""
    groups = [utterance.speaker for utterance in utterances]
    if len(set(groups)) == 1:
        groups = [utterance.id for utterance in utterances]
    names = sorted(set(groups))
    if len(names) < 2:
        raise VoxfitError("One training utterance is too few to hold some out. Add more speech.")
    held = set(random.Random(seed).sample(names, min(max(1, round(share * len(names))), len(names) - 1)))
    sides: tuple[list[Utterance], list[Utterance]] = [], []
    for utterance, group in zip(utterances, groups, strict=True):
        sides[group in held].append(utterance)
    return sides


@cache
def _en_us(name: str, option: str) -> Path:
    """Cached so that it is said once."""
    logging.getLogger(__name__).info(f"The corpus has no file for {option}, so PocketSphinx's {name} is used.")
    return EN_US.parent / name


def _only(candidates: Sequence[Path], advice: str) -> Path:
    if len(candidates) > 1:
        raise VoxfitError(f"The corpus has several files for one purpose: {some(map(str, candidates))}. {advice}")
    return candidates[0]


def _sphinx_utterances(folder: Path, fileids: Path) -> list[Utterance]:
    transcription = fileids.with_suffix(".transcription")
    transcripts = read_transcripts(transcription, "trn")
    fillers = {fold(line.split()[0]) for file in folder.glob("etc/*.filler") for line in read_lines(file) if line}
    utterances: dict[str, Utterance] = {}
    for number, line in enumerate(read_lines(fileids), 1):
        if not line:
            continue
        fileid = line.replace("\\", "/")
        speaker, _, name = fileid.rpartition("/")
        name = fileid if fileid in transcripts else name
        if name in utterances:
            raise VoxfitError(f"{fileids}, line {number}: the id {name} occurs twice. Give each utterance its own.")
        if name not in transcripts:
            raise VoxfitError(f"{fileids}, line {number}: {transcription.name} has no line that ends in ({name}).")
        audio = next((path for end in AUDIO_SUFFIXES if (path := folder / "wav" / (fileid + end)).is_file()), None)
        if audio is None:
            raise VoxfitError(f"{fileids}, line {number}: there is no {folder / 'wav' / fileid}.wav, .flac or .sph.")
        words = tuple(word for word in transcripts[name] if word not in fillers)
        utterances[name] = Utterance(name, speaker or re.split("[-_]", name)[0], audio.absolute(), words)
    if unlisted := [name for name in transcripts if name not in utterances]:
        raise VoxfitError(f"{transcription} has utterances that {fileids.name} does not list: {some(unlisted)}.")
    return list(utterances.values())


def _kaldi_utterances(folder: Path, part: Part) -> list[Utterance]:
    data = folder / part
    transcripts = read_transcripts(data / "text", "kaldi")
    speakers = _kaldi_table(data / "utt2spk") if (data / "utt2spk").exists() else {}
    recordings = {name: _recording(data, name, entry) for name, entry in _kaldi_table(data / "wav.scp").items()}
    sources: dict[str, tuple[Path, tuple[float, float] | None]] = {}
    if (index := data / "segments").exists():
        for name, entry in _kaldi_table(index).items():
            try:
                recording, start, end = entry.split()
                sources[name] = recordings[recording], (float(start), float(end))
            except (ValueError, KeyError) as error:
                raise VoxfitError(f"{index}: {name} needs a recording from wav.scp, a start and an end.") from error
    else:
        index, sources = data / "wav.scp", {name: (audio, None) for name, audio in recordings.items()}
    if unmatched := sorted(transcripts.keys() ^ sources.keys()):
        raise VoxfitError(f"{data}: text and {index.name} must list the same ids, but only one has {some(unmatched)}.")
    return [
        Utterance(name, speakers.get(name, name), audio, transcripts[name], span)
        for name, (audio, span) in sources.items()
    ]


def _kaldi_table(path: Path) -> dict[str, str]:
    table: dict[str, str] = {}
    for number, line in enumerate(read_lines(path), 1):
        fields = line.split(maxsplit=1)
        if len(fields) == 1 or (fields and fields[0] in table):
            raise VoxfitError(f"{path}, line {number}: each line needs an id of its own, a space and a value.")
        if fields:
            table[fields[0]] = fields[1]
    return table


def _recording(data: Path, name: str, entry: str) -> Path:
    if entry.endswith("|"):
        raise VoxfitError(f"{data / 'wav.scp'}: {name} is a command, and voxfit runs none. Name the audio file itself.")
    # Kaldi resolves relative paths from the recipe's folder, which is usually one or two above.
    for root in (data.parent, data, Path(), data.absolute().parent.parent):
        if (root / entry).is_file():
            return (root / entry).absolute()
    raise VoxfitError(f"{data / 'wav.scp'}: the audio of {name}, {entry}, is not a file.")
