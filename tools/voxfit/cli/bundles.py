"""build, pronounce and transcribe."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, ArgumentCollection, Parameter

import voxfit
from voxfit.cli.configuration import fill_in
from voxfit.cli.findings import how_to_try
from voxfit.cli.options import (
    DEFAULT_LOG_OPTIONS,
    DEFAULT_RULES,
    CleaningGroup,
    CrewGroup,
    LogGroup,
    LogPaths,
    RuleGroup,
    keywords,
)
from voxfit.cli.terminal import JsonFlag, print_json, progress_display
from voxfit_streams.cleaning.options import NO_CLEANING
from voxfit_streams.crews.options import HERE
from voxfit_streams.kafka.connection import Connection
from voxfit_tools.pages.figures import percent

LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".dict", ".dic", ".arpa", ".lm", ".list", ".gz")

BaseDictionary = Annotated[
    Path | None,
    Parameter(
        help="A pronouncing dictionary in CMU's or Kaldi's format, from which guesses are learnt too. "
        "Default: PocketSphinx's US English."
    ),
]


def _kafka_options(app: App, commands: tuple[str, ...], arguments: ArgumentCollection) -> None:
    """Only how to reach the workers: their other options, such as --base, mean something else here."""
    if not any(argument.tokens for argument in arguments if argument.field_info.name == "logs"):
        names = {f"--{name.replace('_', '-')}" for name in ("app_id", "config", *Connection.__annotations__)}
        wanted = ArgumentCollection(argument for argument in arguments if argument.name in names)
        fill_in(app, commands, wanted)


build = App(config=_kafka_options)


@build.default
def _build(
    logs: Annotated[LogPaths, Parameter(show_default=False)] = [],  # noqa: B006
    /,
    *,
    out: Annotated[Path, Parameter(help="The bundle's folder. An earlier bundle there is replaced.")],
    train: Annotated[
        str | None,
        Parameter(help="The days A..B to learn from. Default: those that study recommends, or all of a pipe."),
    ] = None,
    model: Annotated[
        Path | None,
        Parameter(
            help="A Sphinx acoustic model, or a bundle, which then also supplies --base and --base-lm. "
            "Default: PocketSphinx's US English."
        ),
    ] = None,
    base: BaseDictionary = None,
    base_lm: Annotated[
        Path | None, Parameter(help="A general language model, ARPA or binary. Default: PocketSphinx's US English.")
    ] = None,
    pronunciations: Annotated[
        Path | None,
        Parameter(
            help="Your own dictionary lines, such as: nike N AY K IY. They win over all others, "
            "and their words are always in the lexicon."
        ),
    ] = None,
    text: Annotated[
        tuple[Path, ...],
        Parameter(
            show_default=False,
            help="Public text, such as product names, one a line. It needs no privacy floor. May be repeated.",
        ),
    ] = (),
    words: Annotated[
        int | None,
        Parameter(
            help="The most words in the lexicon. Your own entries come first, then the commonest words of the log, "
            "of the texts and of the base."
        ),
    ] = None,
    order: Annotated[int, Parameter(help="The most words in a phrase of the language model, from 1 to 5.")] = 3,
    app_id: Annotated[
        str | None,
        Parameter(
            help="With --brokers and no log, build from the counts of these Kafka workers. "
            "Of the log, vocabulary and cleaning options, only --block then applies."
        ),
    ] = None,
    allow_incomplete: Annotated[
        bool, Parameter(help="Replace a complete bundle even if the workers' counts are incomplete.")
    ] = False,
    as_json: JsonFlag = False,
    config: Annotated[
        Path | None, Parameter(group="Kafka options", help="The workers' TOML file, for --app-id and these options.")
    ] = None,
    connection: Annotated[Connection | None, Parameter(name="*", group="Kafka options")] = None,
    rules: RuleGroup = DEFAULT_RULES,
    options: LogGroup = DEFAULT_LOG_OPTIONS,
    crew: CrewGroup = HERE,
    cleaning: CleaningGroup = NO_CLEANING,
) -> None:
    """Build a lexicon, pronunciations and a language model from query logs, and write a bundle that PocketSphinx loads.

    Example: voxfit build logs/ --text products.txt --out shop
    """
    with progress_display() as progress:
        built = voxfit.build(
            logs or None,
            out=out,
            train=train,
            model=model,
            base=base,
            base_lm=base_lm,
            pronunciations=pronunciations,
            text=text,
            words=words,
            order=order,
            app_id=app_id,
            allow_incomplete=allow_incomplete,
            progress=progress,
            **keywords(rules, options, cleaning, crew, *([connection] if connection else [])),
        )
    if as_json:
        print_json(built.document)
    else:
        show_bundle(built.document, out)


def show_bundle(document: Mapping[str, Any], out: Path) -> None:
    from_log = document["ngrams_from_log"]
    print(f"Words: {document['words']:,}, of which {document['new_words']:,} are new to the base dictionary.")
    print(
        f"From the queries of {document['settings']['window']}: {from_log[0]:,} words, {sum(from_log[1:]):,} phrases."
    )
    if held_out := document["held_out"]:
        print(
            f"On held-out days: {percent(document['oov_rate'])} of words missing, "
            f"perplexity {document['perplexity']:,g}. "
            f"The base model alone: {percent(held_out['base_oov_rate'])} and {held_out['base_perplexity']:,g}."
        )
    if changes := document["changes"]:
        print(f"Since the bundle before: {changes['words_added']:,} words added, {changes['words_removed']:,} removed.")
    print(*document["reasons"], *document["notes"], f"Report: {out / 'report.html'}", how_to_try(out), sep="\n")


def pronounce(
    words: Annotated[
        list[str], Parameter(allow_leading_hyphen=False, help="A file of words, - for standard input, or the words.")
    ],
    /,
    *,
    base: BaseDictionary = None,
    variants: Annotated[int, Parameter(help="The most guesses for a word, up to 20. A bundle has up to 3.")] = 1,
    language: Annotated[str, Parameter(help="The language in which digits are said.")] = "en",
    as_json: JsonFlag = False,
) -> None:
    """Print dictionary lines for any words. What the base dictionary lacks is guessed from what it has.

    Example: voxfit pronounce skyrim wwe ps3 --variants 2
    """
    said = voxfit.pronounce(_file_or_words(words), base=base, variants=variants, language=language)
    if as_json:
        print_json(said.document)
        return
    for entry in said.records():
        print(entry["word"] + (f"({entry['variant']})" if entry["variant"] > 1 else ""), entry["phones"])


def transcribe(
    audio: Annotated[
        list[Path],
        Parameter(help="Files or folders of WAV, FLAC, Ogg or MP3, at any sample rate. Each file may last 3 minutes."),
    ],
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
