"""A Kaldi data folder: `wav.scp` and `text`, and perhaps `utt2spk` and `segments`."""

from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.scoring.transcripts import read_transcripts
from voxfit_tools.recognition.text import read_lines, some


def read_kaldi(data: Path) -> list[Utterance]:
    transcripts = read_transcripts(data / "text", "kaldi")
    speakers = _table(data / "utt2spk") if (data / "utt2spk").exists() else {}
    recordings = {name: _recording(data, name, entry) for name, entry in _table(data / "wav.scp").items()}
    sources: dict[str, tuple[Path, tuple[float, float] | None]] = {}
    if (index := data / "segments").exists():
        for name, entry in _table(index).items():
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
        if (root / entry).is_file():
            return (root / entry).absolute()
    raise VoxfitError(f"{data / 'wav.scp'}: the audio of {name}, {entry}, is not a file.")
