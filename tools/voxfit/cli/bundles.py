"""build, pronounce and transcribe."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import voxfit
from voxfit.cli.terminal import JsonFlag, print_json, progress_display

LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".dict", ".dic", ".arpa", ".lm", ".list", ".gz")

BaseDictionary = Annotated[
    Path | None, Parameter(help="A pronouncing dictionary, CMU's or Kaldi's way. Default: PocketSphinx's US English.")
]


def pronounce(
    words: Annotated[
        list[str], Parameter(allow_leading_hyphen=False, help="A file of words, - for standard input, or the words.")
    ],
    /,
    *,
    base: BaseDictionary = None,
    variants: Annotated[int, Parameter(help="The most guesses for a word.")] = 1,
    as_json: JsonFlag = False,
) -> None:
    """Print dictionary lines for any words. What the base dictionary lacks is guessed from what it has.

    Example: voxfit pronounce skyrim wwe ps3 --variants 2
    """
    said = voxfit.pronounce(_file_or_words(words), base=base, variants=variants)
    if as_json:
        print_json(said.document)
        return
    for entry in said.records():
        print(entry["word"] + (f"({entry['variant']})" if entry["variant"] > 1 else ""), entry["phones"])


def transcribe(
    audio: Annotated[list[Path], Parameter(help="Audio files or folders, at any sample rate.")],
    /,
    *,
    bundle: Annotated[Path, Parameter(help="A folder that voxfit build or voxfit speech train wrote.")],
    jobs: Annotated[int | None, Parameter(help="Processes. Default: one for each core.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print what a bundle hears in each file. With several files, each line starts with the path and a tab.

    Example: voxfit transcribe query.wav --bundle shop
    """
    with progress_display() as progress:
        heard = voxfit.transcribe(audio, bundle=bundle, jobs=jobs, progress=progress)
    if as_json:
        print_json(heard.document)
        return
    for row in heard.records():
        print(row["text"] if audio == [Path(row["audio"])] else f"{row['audio']}\t{row['text']}")


def _file_or_words(arguments: list[str]) -> Path | list[str]:
    """A mistyped path must be reported, and not pronounced."""
    if arguments == ["-"]:
        return [sys.stdin.buffer.read().decode("utf-8-sig", "replace")]
    paths = [Path(word) for word in arguments if "/" in word or word.endswith(LIST_SUFFIXES)]
    if len(arguments) > 1 and paths:
        raise voxfit.UsageError(f"{paths[0]} looks like a file. Give one file, or only words.")
    return Path(arguments[0]) if paths or (len(arguments) == 1 and Path(arguments[0]).is_file()) else arguments
