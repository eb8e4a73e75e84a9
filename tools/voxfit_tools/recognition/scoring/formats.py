"""Telling which format each of two transcript files has. Where they could be read two ways, the user must say."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.scoring.tables import (
    REFERENCE_NAMES,
    TableLayout,
    column_names,
    header_layout,
    headless_layout,
)
from voxfit_tools.recognition.text import read_lines, some

Format = Literal["plain", "trn", "kaldi", "table"]

TRAILING_ID = re.compile(r"\(\s*([^\s()]+)(?:\s+-?\d+)?\s*\)$")
"""Sphinx decoders put a score after the id."""
LOOKS_LIKE_ID = re.compile(r"(?!\d+[^\W\d_]*$|[$€£]?[\d.,:%]+$).*(?:[\d_]|\.(?i:wav|flac|mp3|ogg|opus|sph|m4a)$)")
"""It names audio or holds a digit or an underscore, and is no number, price or time, and no word such as 3rd."""
NAME_AND_NUMBER = re.compile(r"([^\W\d_]{2,})\d{1,4}")
MOST_LINES_ALIKE_BY_CHANCE = 9
UNREAD_FORMATS = {
    "JSON": re.compile(r'[\[{]\s*(?:\{\s*)?"[^"]*"\s*[:,]|"[^"]*"\s*:\s*["\[{]'),
    "subtitles": re.compile(r"\[?[\d:.,]+ *-->? *\d+[:.]\d|<\|"),
    "an HTK label file": re.compile("#!MLF!#"),
    "NIST's CTM or STM": re.compile(r"\S+\s+[0-9AB]\s+(?:\S+\s+)?\d+\.\d+\s+\d+\.\d+\s"),
    "text before its id": re.compile(r"[^|\t ]* [^|\t]*[|\t,;](?=[A-Za-z_]|(?<![,;]))[\w./-]*[\d_][\w./-]*$"),
    "a Praat TextGrid": re.compile(r'File type = "ooTextFile'),
}
LINES_INSPECTED = 5


@dataclass(frozen=True)
class TranscriptFile:
    """A file's lines, with what they suggest about its format."""

    path: Path
    text_names: Sequence[str] = REFERENCE_NAMES
    """The columns that may hold its text, if it is a table."""

    @cached_property
    def lines(self) -> list[str]:
        return read_lines(self.path, keep_tabs=True)

    @cached_property
    def filled(self) -> list[str]:
        return [line for line in map(str.strip, self.lines) if line and not line.startswith(";;")]

    @cached_property
    def first_words(self) -> list[str]:
        return [line.split(maxsplit=1)[0] for line in self.filled]

    @cached_property
    def header(self) -> TableLayout | None:
        return header_layout(self.lines, self.text_names)

    @cached_property
    def table(self) -> TableLayout | None:
        return self.header or headless_layout(self.lines)

    def evident_format(self) -> Format | None:
        """The format, if this file alone shows it."""
        for name, pattern in UNREAD_FORMATS.items():
            if not self.header and any(map(pattern.match, self.filled[:LINES_INSPECTED])):
                raise VoxfitError(
                    f"{self.path} looks like {name}, which is not read. Give an id and a text on each line."
                )
        if self.header:
            return "table"
        if len(self.filled) > 1 and column_names(self.filled[:1])[0] in self.text_names:
            raise VoxfitError(
                f"{self.path} starts with what may be a header. Remove that line, or give `format` plain."
            )
        if _most(line[-1] == ")" and TRAILING_ID.search(line) for line in self.filled):
            return "trn"
        starts_with_ids = _most(not first.isalpha() and LOOKS_LIKE_ID.match(first) for first in self.first_words)
        if self.table and (self.table.separator != "\t" or self._has_table_cells(starts_with_ids)):
            return "table"
        return "kaldi" if starts_with_ids and not self._starts_with_product_names() else None

    def _has_table_cells(self, starts_with_ids: bool) -> bool:
        """Kaldi's text may have a tab after the id, and plain lines a tab between words."""
        two_cells = all(line.count("\t") <= 1 for line in self.filled)
        if starts_with_ids and not two_cells and _most(" " in line for line in self.filled):
            return True  # It has further columns, which reading it as a table reports.
        return two_cells and (starts_with_ids or _most(" " in line for line in self.filled))

    def _starts_with_product_names(self) -> bool:
        """Ids such as utt1 and utt2 share their letters, which ps3 and mp4 do not."""
        names = [found[1] for first in self.first_words if (found := NAME_AND_NUMBER.fullmatch(first))]
        return len(set(names)) > max(1, len(self.first_words) / 2)

    def may_start_with_ids(self) -> bool:
        """Numbers and names such as spk-a or ps3 could be ids or words."""
        firsts = self.first_words
        odd = all(first.isdigit() or "-" in first for first in firsts) or self._starts_with_product_names()
        return odd and len(set(firsts)) == len(firsts) > 1 and firsts != self.filled


def tell_formats(
    reference: TranscriptFile, hypothesis: TranscriptFile, given: Sequence[Format | None]
) -> tuple[Format, Format]:
    said, heard = given[0] or reference.evident_format(), given[1] or hypothesis.evident_format()
    if said is None and heard is None:
        both = _format_of_both(reference, hypothesis)
        return both, both
    return said or _beside(reference, hypothesis, heard), heard or _beside(hypothesis, reference, said)


def _beside(file: TranscriptFile, other: TranscriptFile, others_format: Format | None) -> Format:
    """The format of a file that does not show it, when that of the other file is known."""
    if others_format == "plain":
        return "plain"
    if others_format == "trn":
        ids = {found[1].rpartition("/")[2] for line in other.filled if (found := TRAILING_ID.search(line))}
    else:
        ids = {re.split(r"[\s|,;]", line, maxsplit=1)[0] for line in other.filled}
    if not file.filled or _most(first in ids for first in file.first_words):
        return "kaldi"
    if file.may_start_with_ids():
        raise _ambiguous(file)
    return "plain"


def _format_of_both(reference: TranscriptFile, hypothesis: TranscriptFile) -> Format:
    """First words that never repeat and all recur in the other file are ids, unless so few agree by chance."""
    said, heard = reference.first_words, hypothesis.first_words
    unique = len(set(said)) == len(said) and len(set(heard)) == len(heard)
    if not (heard and unique and set(said) >= set(heard)) or said == reference.filled:
        for file in (reference, hypothesis):
            if file.may_start_with_ids() and not _says_numbers(file):
                raise _ambiguous(file)
        return "plain"
    if len(said) > 1 and all(first.isdigit() for first in said):
        if not _says_numbers(reference):
            return "kaldi"
    elif len(said) <= MOST_LINES_ALIKE_BY_CHANCE and not said[0].isdigit() and not reference.may_start_with_ids():
        pairs = zip(reference.lines, hypothesis.lines, strict=False)
        if all(ours.split()[0] == theirs.split()[0] for ours, theirs in pairs if ours.strip() and theirs.strip()):
            return "plain"
    raise _ambiguous(reference)


def _says_numbers(file: TranscriptFile) -> bool:
    return _most(word.isdigit() for line in file.filled for word in line.split()[1:])


def _ambiguous(file: TranscriptFile) -> VoxfitError:
    return VoxfitError(
        f"The lines of {file.path} start with words that may be ids ({some(file.first_words, 3)}). "
        "Say which with `format` kaldi or `format` plain, and `hypothesis_format` if the two files differ."
    )


def _most(findings: Iterable[object]) -> bool:
    found = list(map(bool, findings))
    return 2 * sum(found) > len(found)
