"""A Kaldi data folder: `wav.scp` and `text`, and perhaps `utt2spk` and `segments`."""

import os
from dataclasses import replace
from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.scoring.transcripts import read_transcripts
from voxfit_tools.recognition.text import read_lines, some


def read_kaldi(data: Path) -> list[Utterance]:
    transcripts = read_transcripts(data / "text", "kaldi")
    recordings = {name: _recording(data, name, entry) for name, entry in _table(data / "wav.scp").items()}
    if (index := data / "segments").exists():
        sources = [_segment(index, name, entry, recordings) for name, entry in _table(index).items()]
    else:
        index, sources = data / "wav.scp", [Utterance(name, None, audio, ()) for name, audio in recordings.items()]
    if unmatched := sorted(transcripts.keys() ^ {source.id for source in sources}):
        raise VoxfitError(f"{data}: text and {index.name} must list the same ids, but only one has {some(unmatched)}.")
    return with_speakers([replace(source, words=transcripts[source.id]) for source in sources], data)


def with_speakers(utterances: list[Utterance], folder: Path) -> list[Utterance]:
    """Take the speakers from the folder's `utt2spk` or `spk2utt`, if it has one."""
    if (path := folder / "utt2spk").exists():
        speakers = _table(path)
    elif (path := folder / "spk2utt").exists():
        speakers = {name: speaker for speaker, names in _table(path).items() for name in names.split()}
    else:
        return utterances
    if missing := [utterance.id for utterance in utterances if utterance.id not in speakers]:
        raise VoxfitError(f"{path} has no speaker for {some(missing)}. List every utterance.")
    # Kaldi's way to say that the speakers are unknown is to name each after its utterance.
    unknown = all(speakers[utterance.id] == utterance.id for utterance in utterances)
    return [replace(utterance, speaker=None if unknown else speakers[utterance.id]) for utterance in utterances]


def _segment(path: Path, name: str, entry: str, recordings: dict[str, Path]) -> Utterance:
    try:
        recording, start, end, *rest = entry.split()
        channel = int(" ".join(rest)) if rest else None
        return Utterance(name, None, recordings[recording], (), (float(start), float(end)), channel)
    except (ValueError, KeyError) as error:
        raise VoxfitError(
            f"{path}: {name} needs a recording from wav.scp, a start and an end, and perhaps a channel."
        ) from error


def _table(path: Path) -> dict[str, str]:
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
        if os.path.isfile(root / entry):  # noqa: PTH113 - Path.is_file raises on a long name.
            return (root / entry).absolute()
    raise VoxfitError(f"{data / 'wav.scp'}: the audio of {name}, {entry}, is not a file.")
