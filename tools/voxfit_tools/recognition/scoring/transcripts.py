"""Transcripts as plain lines, NIST trn, Sphinx transcriptions or Kaldi text."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from voxfit_models.errors import VoxfitError
from voxfit_streams.files import whole_file
from voxfit_tools.recognition.text import VARIANT, comparable, read_lines, some

Format = Literal["plain", "trn", "kaldi"]
Transcripts = dict[str, tuple[str, ...]]
"""Each utterance's id, with its words."""
Lines = dict[str, str]
"""The same with the words not yet split, which takes a fraction of the memory and time."""

TRAILING_ID = re.compile(r"\(\s*([^\s()]+)(?:\s+-?\d+)?\s*\)$")
"""Sphinx decoders put a score after the id."""
NOT_A_WORD = re.compile(r"(?<!\S)(?:</?s>|<sil>|\+\+\S+\+\+)(?!\S)")
LOOKS_LIKE_ID = re.compile(r"^(?!\d+[^\W\d_]+$).*[\d_]")
"""It holds a digit or an underscore, and is no word such as 3rd or 4chan."""
MOST_LINES_ALIKE_BY_CHANCE = 9


def spoken(text: str) -> str:
    """Case-folded, less Sphinx's marks for sentence ends, silence, noise and pronunciations."""
    text = comparable(text)
    return NOT_A_WORD.sub("", VARIANT.sub("", text)) if "<" in text or "+" in text or "(" in text else text


def read_transcripts(path: Path, format: Format) -> Transcripts:
    return {name: tuple(text.split()) for name, text in _parse(path, read_lines(path), format).items()}


def write_transcripts(path: Path, transcripts: Mapping[str, Sequence[str]]) -> None:
    """Write NIST trn, which Sphinx tools and sclite read too."""
    with whole_file(path) as staging:
        lines = (" ".join([*words, f"({name})\n"]) for name, words in transcripts.items())
        staging.write_text("".join(lines), encoding="utf-8")


def read_pair(reference: Path, hypothesis: Path, format: Format | None = None) -> tuple[Lines, Lines]:
    """References and hypotheses under the same ids. Plain lines are paired in order."""
    paths, lines = (reference, hypothesis), (read_lines(reference), read_lines(hypothesis))
    formats = (format, format) if format else _formats(paths, lines)
    references, hypotheses = map(_parse, paths, lines, formats)
    if "plain" in formats:
        return _paired_in_order(paths, references, hypotheses, formats)
    return _paired_by_id(reference, hypothesis, references, hypotheses)


def pair_sentences(
    references: str | Sequence[str] | Mapping[str, str], hypotheses: str | Sequence[str] | Mapping[str, str]
) -> tuple[Lines, Lines]:
    """The same for sentences in memory: one, a list, or a mapping from ids."""
    said, heard = _by_id(references), _by_id(hypotheses)
    if not isinstance(references, Mapping) and len(said) != len(heard):
        raise VoxfitError(f"There are {len(said):,} references and {len(heard):,} hypotheses. Give one for each.")
    return _paired_by_id("the reference", "The hypothesis", said, heard)


def _by_id(sentences: str | Sequence[str] | Mapping[str, str]) -> Lines:
    if isinstance(sentences, Mapping):
        return {str(name): spoken(text) for name, text in sentences.items()}
    listed = [sentences] if isinstance(sentences, str) else sentences
    return {f"line {number}": spoken(text) for number, text in enumerate(listed, 1)}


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


def _parse(path: Path, lines: list[str], format: Format) -> Lines:
    if format == "plain":
        return {f"line {number}": line for number, line in enumerate(map(spoken, lines), 1)}
    transcripts: Lines = {}
    for number, line in enumerate(lines, 1):
        if not line or line.startswith(";;"):
            continue
        if format == "kaldi":
            name = line.split(maxsplit=1)[0]
            text = line[len(name) :]
        elif found := TRAILING_ID.search(line):
            name, text = found[1], line[: found.start()]
        else:
            raise VoxfitError(f"{path}, line {number}: no (id) ends this line. Add one, or remove the line.")
        if name in transcripts:
            raise VoxfitError(f"{path}, line {number}: the id {name} occurs twice. Give each utterance its own.")
        transcripts[name] = spoken(text)
    return transcripts


def _without_folders(transcripts: Lines) -> Lines:
    """Sphinx tools write an id with or without its folders. Those that tell two ids apart stay."""
    short = {name.rpartition("/")[2]: text for name, text in transcripts.items()}
    return short if len(short) == len(transcripts) else transcripts


def _most(findings: Iterable[object]) -> bool:
    found = list(map(bool, findings))
    return 2 * sum(found) > len(found)


def _formats(paths: Sequence[Path], lines: Sequence[list[str]]) -> tuple[Format, Format]:
    filled = [[line for line in side if line and not line.startswith(";;")] for side in lines]
    trailing = [[line[-1] == ")" and TRAILING_ID.search(line) for line in side] for side in filled]
    firsts = [[line.split(maxsplit=1)[0] for line in side] for side in filled]
    is_trn = [_most(side) for side in trailing]
    if all(is_trn):
        return "trn", "trn"
    if any(is_trn):
        trn = is_trn.index(True)
        ids = {found[1].rpartition("/")[2] for found in trailing[trn] if found}
        has_ids = _most(first in ids or LOOKS_LIKE_ID.search(first) for first in firsts[1 - trn]) or not firsts[1 - trn]
        other: Format = "kaldi" if has_ids else "plain"
        return (other, "trn") if trn else ("trn", other)
    references, hypotheses = firsts
    named = set(references)
    if _most(not first.isalpha() and LOOKS_LIKE_ID.search(first) and not first.isdigit() for first in references):
        if not hypotheses or _most(first in named or LOOKS_LIKE_ID.search(first) for first in hypotheses):
            return "kaldi", "kaldi"
        return "kaldi", "plain"
    # First words that never repeat and all recur in the other file are ids, unless so few agree by chance.
    unique = len(named) == len(references) and len(set(hypotheses)) == len(hypotheses)
    if not (hypotheses and unique and named >= set(hypotheses)) or references == filled[0]:
        return "plain", "plain"
    if len(references) > 1 and all(first.isdigit() for first in references):
        if not _most(word.isdigit() for line in filled[0] for word in line.split()[1:]):
            return "kaldi", "kaldi"
    elif len(references) <= MOST_LINES_ALIKE_BY_CHANCE and not references[0].isdigit():
        in_place = [line.split()[:1] for line in lines[0]], [line.split()[:1] for line in lines[1]]
        alike = all(ours == theirs or not (ours and theirs) for ours, theirs in zip(*in_place, strict=False))
        if alike and not (len(references) > 1 and all("-" in first for first in references)):
            return "plain", "plain"
    raise VoxfitError(
        f"The lines of {paths[0]} and {paths[1]} start with words that may be ids ({some(references, 3)}). "
        "Say which with `format` kaldi or `format` plain."
    )


def _paired_in_order(
    paths: Sequence[Path], references: Lines, hypotheses: Lines, formats: Sequence[Format]
) -> tuple[Lines, Lines]:
    if references.keys() == hypotheses.keys():
        return references, hypotheses
    named, heard = list(references.items()), list(hypotheses.values())
    # Empty lines at the end of the longer file pair with nothing.
    while len(named) > len(heard) and formats[0] == "plain" and not named[-1][1]:
        named.pop()
    while len(heard) > len(named) and formats[1] == "plain" and not heard[-1]:
        heard.pop()
    if len(named) != len(heard):
        raise VoxfitError(
            f"{paths[0]} has {len(named):,} lines and {paths[1]} has {len(heard):,}, empty ones included. "
            "Lines without ids are paired in order: keep one line for each utterance, or end each with its (id)."
        )
    return dict(named), {name: words for (name, _), words in zip(named, heard, strict=True)}
