"""Corpora that list their recordings in one file: Common Voice, NeMo manifests and `metadata.csv`."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.spelling import canonical
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.scoring.tables import MOST_TITLE_LINES, SEPARATORS, TableLayout, column_names, table_cells
from voxfit_tools.recognition.scoring.words import spoken
from voxfit_tools.recognition.text import read_lines

AUDIO_NAMES = ("file name", "audio filepath", "path", "filename", "file", "audio", "wav filename")
TEXT_NAMES = ("transcription", "text", "sentence", "transcript")
SPEAKER_NAMES = ("speaker", "speaker id", "client id")
AUDIO_PLACES = ("{}", "clips/{}", "wavs/{}", "wavs/{}.wav")
"""Below the list's folder. The others are Common Voice's and LJ Speech's."""

Row = Mapping[str, Any]


def read_listing(path: Path) -> list[Utterance]:
    """An utterance's id is its audio's path as listed, with its start if it is a part of that file."""
    rows = _json_rows(path) if path.suffix.lower() in (".json", ".jsonl") else _table_rows(path)
    utterances: dict[str, Utterance] = {}
    for number, row in rows:
        try:
            utterance = _utterance(row, path.parent)
        except (ValueError, TypeError) as error:
            raise VoxfitError(f"{path}, line {number}: {error}.") from error
        if utterances.setdefault(utterance.id, utterance) is not utterance:
            raise VoxfitError(f"{path}, line {number}: {utterance.id} is listed twice. Remove one of its lines.")
    if len({utterance.speaker is None for utterance in utterances.values()}) > 1:
        raise VoxfitError(f"{path} names the speakers of only some recordings. Name them for all, or for none.")
    return list(utterances.values())


def _utterance(row: Row, folder: Path) -> Utterance:
    file, text, speaker = (_first(row, names) for names in (AUDIO_NAMES, TEXT_NAMES, SPEAKER_NAMES))
    if not file or text is None:
        raise ValueError("it needs a file_name and a transcription")
    file = file.replace("\\", "/")
    places = chain((folder / place.format(file) for place in AUDIO_PLACES), [Path(file)])
    if (audio := next(filter(os.path.isfile, places), None)) is None:  # Path.is_file raises on a long name.
        raise ValueError(f"there is no file {folder / file}")
    name, span = id_of(Path(file)), None
    if row.get("offset") not in (None, ""):
        start = float(row["offset"])
        name, span = f"{name}@{start:g}", (start, start + float(row["duration"]) if row.get("duration") else -1)
    return Utterance(name, canonical(speaker) if speaker else None, audio.absolute(), tuple(spoken(text).split()), span)


def id_of(file: Path) -> str:
    """A transcript's id cannot hold a space or a bracket."""
    return file.with_suffix("").as_posix().translate(str.maketrans(" ()", "___"))


def _first(row: Row, names: Sequence[str]) -> str | None:
    return next((str(row[name]) for name in names if row.get(name) is not None), None)


def _json_rows(path: Path) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(read_lines(path), 1):
        if line:
            try:
                fields = json.loads(line)
                yield number, dict(zip(column_names(fields), fields.values(), strict=True))
            except (ValueError, AttributeError, TypeError, RecursionError) as error:
                raise VoxfitError(f"{path}, line {number}: each line must be one JSON object.") from error


def _table_rows(path: Path) -> Iterator[tuple[int, Row]]:
    lines = read_lines(path, keep_tabs=True)
    names, layout = _header(path, lines)
    for number, cells in table_cells(path, lines, layout):
        yield number, dict(zip(names, cells, strict=False))


def _header(path: Path, lines: Sequence[str]) -> tuple[list[str], TableLayout]:
    for place, line in enumerate(lines[:MOST_TITLE_LINES]):
        for separator in SEPARATORS:
            names = column_names(line.split(separator))
            if set(names) & set(AUDIO_NAMES) and set(names) & set(TEXT_NAMES):
                return names, TableLayout(separator, place + 1, width=len(names))
    if lines and lines[0].count("|") in (1, 2):
        # LJ Speech has no header. Its third column has the numbers written out.
        return ["file name", "text", "transcription"], TableLayout("|", width=3)
    raise VoxfitError(f"{path} needs a header with the columns file_name and transcription, and perhaps speaker.")
