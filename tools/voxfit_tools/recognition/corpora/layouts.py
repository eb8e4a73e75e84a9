"""Telling a corpus's layout, and which of its utterances are for training and which for testing."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.folders import read_audio_folder
from voxfit_tools.recognition.corpora.kaldi import read_kaldi, with_speakers
from voxfit_tools.recognition.corpora.listings import read_listing
from voxfit_tools.recognition.corpora.speakers import without_false_speakers
from voxfit_tools.recognition.corpora.sphinxtrain import read_sphinxtrain
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.text import some

Part = Literal["train", "test"]

WHOLE_LISTINGS = ("metadata.csv", "metadata.tsv", "metadata.jsonl", "validated.tsv", "*manifest*.json*")
LISTING_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl")


def read_recipe_part(folder: Path, part: Part) -> list[Utterance] | None:
    """The part of a SphinxTrain or Kaldi recipe, if the folder has it."""
    if (folder / part / "wav.scp").is_file():
        return read_kaldi(folder / part)
    if lists := sorted(folder.glob(f"etc/*{part}.fileids")):
        return read_sphinxtrain(folder, only(lists, "Keep one of them."))
    return None


def is_recipe(folder: Path) -> bool:
    return any(folder.glob("etc/*.fileids")) or any((folder / part / "wav.scp").is_file() for part in ("train", "test"))


def read_parts(source: Path) -> dict[Part, list[Utterance]]:
    """Any other layout. What it does not set aside for testing is for training."""
    if source.is_file():
        return {"train": _with_speakers(read_listing(source), source.parent)}
    if not source.is_dir():
        raise VoxfitError(f"There is no corpus {source}. Check the path.")
    parts: dict[Part, list[Utterance]] = {}
    if not (source / "metadata.csv").exists():
        for part in ("train", "test"):
            if utterances := [each for place in _places_of(source, part) for each in _read_whole(place)]:
                parts[part] = utterances
    if "train" not in parts:
        everything = _read_whole(source)
        tested = {each.audio for each in parts.get("test", ())}
        in_test = [each.audio in tested or _in_test_folder(each) for each in everything]
        parts["train"] = [each for each, is_test in zip(everything, in_test, strict=True) if not is_test]
        parts.setdefault("test", [each for each, is_test in zip(everything, in_test, strict=True) if is_test])
    for part, utterances in parts.items():
        if len({each.id for each in utterances}) < len(utterances):
            raise VoxfitError(
                f"The {part} lists of {source} give two utterances one id. Keep one list, or rename them."
            )
    return {part: utterances for part, utterances in parts.items() if utterances}


def only(candidates: Sequence[Path], advice: str) -> Path:
    if len(candidates) > 1:
        raise VoxfitError(f"The corpus has several files for one purpose: {some(map(str, candidates))}. {advice}")
    return candidates[0]


def _names_part(name: str, part: Part) -> bool:
    """As train-clean-100 and an4_test_manifest do."""
    return part in re.split(r"[-_.]", name.lower())


def _in_test_folder(utterance: Utterance) -> bool:
    folders = Path(utterance.id).parts[:-1]
    return not Path(utterance.id).is_absolute() and "test" in folders


def _places_of(folder: Path, part: Part) -> list[Path]:
    """The part's lists or, without any, its folders."""
    named = [path for path in sorted(folder.glob("[!.]*")) if _names_part(path.name, part)]
    return [path for path in named if path.suffix.lower() in LISTING_SUFFIXES] or list(filter(Path.is_dir, named))


def _read_whole(place: Path) -> list[Utterance]:
    if place.is_file():
        return _with_speakers(read_listing(place), place.parent)
    if (place / "wav.scp").is_file():
        return read_kaldi(place)
    for pattern in WHOLE_LISTINGS:
        if found := sorted(place.glob(pattern)):
            return _read_whole(only(found, "Give one of them as the corpus."))
    return _with_speakers(read_audio_folder(place), place)


def _with_speakers(utterances: list[Utterance], folder: Path) -> list[Utterance]:
    """Unless the corpus says who speaks, each folder of recordings is a speaker."""
    if all(each.speaker is None for each in utterances):
        folders = {
            each.audio.parent
            for each in utterances
            if not any(_names_part(each.audio.parent.name, part) for part in ("train", "test"))
        }
        if 1 < len(folders) < len(utterances):
            utterances = without_false_speakers([replace(each, speaker=each.audio.parent.name) for each in utterances])
    return with_speakers(utterances, folder)
