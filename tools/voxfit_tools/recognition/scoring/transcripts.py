"""Transcripts as plain lines, NIST trn, Sphinx transcriptions, Kaldi text or a table, and the pairing of two sets."""

import logging
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_tools.recognition.scoring.formats import TRAILING_ID, Format, TranscriptFile, tell_formats
from voxfit_tools.recognition.scoring.tables import HYPOTHESIS_NAMES, TableLayout, table_rows
from voxfit_tools.recognition.scoring.words import spoken
from voxfit_tools.recognition.text import some

Transcripts = dict[str, tuple[str, ...]]
"""Each utterance's id, with its words."""
Lines = dict[str, str]
"""The same with the text as it was written, which takes a fraction of the memory and time."""


class Paired(NamedTuple):
    """References and hypotheses under the same ids, and the formats that they were read in."""

    references: Lines
    hypotheses: Lines
    formats: tuple[Format, Format] | tuple[None, None] = (None, None)


def read_transcripts(path: Path, format: Format) -> Transcripts:
    return {name: tuple(spoken(text).split()) for name, text in _parse(TranscriptFile(path), format).items()}


def write_transcripts(path: Path, transcripts: Mapping[str, Sequence[str]]) -> None:
    """Write NIST trn, which Sphinx tools and sclite read too."""
    lines = (" ".join([*words, f"({name})\n"]) for name, words in transcripts.items())
    path.write_text("".join(lines), encoding="utf-8")


def read_pair(
    reference: Path, hypothesis: Path, format: Format | None = None, hypothesis_format: Format | None = None
) -> Paired:
    """Lines without ids are paired in order."""
    files = TranscriptFile(reference), TranscriptFile(hypothesis, HYPOTHESIS_NAMES)
    formats = tell_formats(*files, (format, hypothesis_format or format))
    references, hypotheses = map(_parse, files, formats, strict=True)
    header = files[1].header
    if header and header.width > 2 and files[0].lines == files[1].lines and files[0].header == header:
        raise VoxfitError(f"{hypothesis} would be compared with itself. Name its columns reference and hypothesis.")
    numbered = [_lacks_ids(file, format) for file, format in zip(files, formats, strict=True)]
    if any(numbered):
        return Paired(*_paired_in_order((reference, hypothesis), references, hypotheses, numbered), formats)
    return Paired(*_paired_by_id(reference, hypothesis, references, hypotheses), formats)


def _lacks_ids(file: TranscriptFile, format: Format) -> bool:
    return format == "plain" or (format == "table" and file.table is not None and file.table.id_column is None)


def pair_sentences(
    references: str | Sequence[str] | Mapping[str, str], hypotheses: str | Sequence[str] | Mapping[str, str]
) -> Paired:
    """The same for sentences in memory: one, a list, or a mapping from ids."""
    said, heard = _by_id(references), _by_id(hypotheses)
    if not isinstance(references, Mapping) and len(said) != len(heard):
        raise VoxfitError(f"There are {len(said):,} references and {len(heard):,} hypotheses. Give one for each.")
    return Paired(*_paired_by_id("the reference", "The hypothesis", said, heard))


def _by_id(sentences: str | Sequence[str] | Mapping[str, str]) -> Lines:
    if isinstance(sentences, Mapping):
        return {str(name): _as_text(text) for name, text in sentences.items()}
    listed = [sentences] if isinstance(sentences, str) or not isinstance(sentences, Iterable) else sentences
    return {f"line {number}": _as_text(text) for number, text in enumerate(listed, 1)}


def _as_text(sentence: object) -> str:
    """A data frame has None or NaN for an empty cell."""
    if sentence is None or (isinstance(sentence, float) and math.isnan(sentence)):
        return ""
    if isinstance(sentence, str):
        return sentence
    words = list(sentence) if isinstance(sentence, Iterable) else [sentence]
    if all(isinstance(word, str) for word in words):
        return " ".join(map(str, words))
    raise UsageError(f"A sentence is a string or a list of words, not {type(sentence).__name__}.")


def _paired_by_id(
    reference: Path | str, hypothesis: Path | str, references: Lines, hypotheses: Lines
) -> tuple[Lines, Lines]:
    if not hypotheses.keys() <= references.keys():
        references, hypotheses = _without_folders(references), _without_folders(hypotheses)
    if strangers := [name for name in hypotheses if name not in references]:
        raise VoxfitError(f"{hypothesis} has ids that {reference} lacks: {some(strangers)}. Are they of the same set?")
    if missing := [name for name in references if name not in hypotheses]:
        logging.getLogger(__name__).warning(f"No hypothesis for {some(missing)}; their words count as deleted.")
    return references, hypotheses


def _parse(file: TranscriptFile, format: Format) -> Lines:
    if format == "plain":
        return {f"line {number}": line.strip() for number, line in enumerate(file.lines, 1)}
    rows = (
        table_rows(file.path, file.lines, file.table or TableLayout("\t")) if format == "table" else _rows(file, format)
    )
    transcripts: Lines = {}
    for number, name, text in rows:
        if name in transcripts:
            raise VoxfitError(f"{file.path}, line {number}: the id {name} occurs twice. Give each utterance its own.")
        transcripts[name] = text
    return transcripts


def _rows(file: TranscriptFile, format: Format) -> Iterator[tuple[int, str, str]]:
    """Each line's number, id and text, in Kaldi's form or NIST's."""
    for number, line in enumerate(map(str.strip, file.lines), 1):
        if not line or line.startswith(";;"):
            continue
        if format == "kaldi":
            name = line.split(maxsplit=1)[0]
            if number > 1 or line.lower().split() != ["id", "text"]:
                yield number, name, line[len(name) :]
        elif found := TRAILING_ID.search(line):
            yield number, found[1], line[: found.start()]
        else:
            raise VoxfitError(f"{file.path}, line {number}: no (id) ends this line. Add one, or remove the line.")


def _without_folders(transcripts: Lines) -> Lines:
    """Sphinx tools write an id with or without its folders. Those that tell two ids apart stay."""
    short = {name.rpartition("/")[2]: text for name, text in transcripts.items()}
    return short if len(short) == len(transcripts) else transcripts


def _paired_in_order(
    paths: Sequence[Path], references: Lines, hypotheses: Lines, numbered: Sequence[bool]
) -> tuple[Lines, Lines]:
    if references.keys() == hypotheses.keys():
        return references, hypotheses
    named, heard = list(references.items()), list(hypotheses.values())
    # Empty lines at the end of the longer file pair with nothing.
    while len(named) > len(heard) and numbered[0] and not named[-1][1]:
        named.pop()
    while len(heard) > len(named) and numbered[1] and not heard[-1]:
        heard.pop()
    if len(named) != len(heard):
        raise VoxfitError(
            f"{paths[0]} has {len(named):,} lines and {paths[1]} has {len(heard):,}, empty ones included. "
            "Lines without ids are paired in order: keep one line for each utterance, or end each with its (id)."
        )
    return dict(named), {name: words for (name, _), words in zip(named, heard, strict=True)}
