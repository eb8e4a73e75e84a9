"""demo, replay, study and check."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import voxfit
from voxfit.cli.findings import how_to_try, show
from voxfit.cli.options import (
    DEFAULT_LOG_OPTIONS,
    DEFAULT_RULES,
    DEFAULT_WORD_OPTIONS,
    BaseWords,
    CleaningGroup,
    CrewGroup,
    LogGroup,
    LogPaths,
    OutFolder,
    RuleGroup,
    VocabularyFormat,
    WordGroup,
    keywords,
)
from voxfit.cli.terminal import JsonFlag, progress_display
from voxfit_streams.cleaning.options import NO_CLEANING
from voxfit_streams.crews.options import HERE

TrainDays = Annotated[
    tuple[str, ...],
    Parameter(
        show_default=False,
        help="The days A..B to learn from, both included. May be repeated. "
        "Default: the week before the first test day.",
    ),
]
TestDays = Annotated[
    tuple[str, ...],
    Parameter(
        show_default=False,
        help="A day such as 2011-10-11, the days A..B, or A..B/7 for every seventh. May be repeated. "
        "Default: the log's last whole day. Standard input needs it, and it can save a second reading.",
    ),
]


def replay(
    logs: LogPaths,
    /,
    *,
    train: TrainDays = (),
    test: TestDays = (),
    base: BaseWords = (),
    out: OutFolder = None,
    vocabulary_format: VocabularyFormat = "words",
    as_json: JsonFlag = False,
    rules: RuleGroup = DEFAULT_RULES,
    cleaning: CleaningGroup = NO_CLEANING,
    options: LogGroup = DEFAULT_LOG_OPTIONS,
    crew: CrewGroup = HERE,
) -> None:
    """Build vocabularies from recorded logs, and score each training window on each test day after it.

    It also finds the smallest vocabulary that meets the target overall, for 90% of cookies and for 95%.

    Example: voxfit replay logs/ --train 2011-10-04..2011-10-10 --test 2011-10-11 --out sizes
    """
    with progress_display() as progress:
        found = voxfit.replay(
            logs,
            train=train,
            test=test,
            base=base,
            out=out,
            vocabulary_format=vocabulary_format,
            progress=progress,
            **keywords(rules, cleaning, options, crew),
        )
    show(found, out, as_json)


def study(
    logs: LogPaths,
    /,
    *,
    base: BaseWords = (),
    layout: Annotated[
        Literal["recent", "paper"],
        Parameter(help="paper repeats the experiments of Kamvar and Chelba, from the log's first week."),
    ] = "recent",
    out: OutFolder = None,
    vocabulary_format: VocabularyFormat = "words",
    as_json: JsonFlag = False,
    rules: RuleGroup = DEFAULT_RULES,
    cleaning: CleaningGroup = NO_CLEANING,
    options: LogGroup = DEFAULT_LOG_OPTIONS,
    crew: CrewGroup = HERE,
) -> None:
    """Recommend a vocabulary to ship, from tests on the log's last whole week.

    On a small site, give --base: there, most ordinary words are too rare to pass the privacy floor.

    Example: voxfit study logs/ --base en-us --out study
    """
    with progress_display() as progress:
        found = voxfit.study(
            logs,
            base=base,
            layout=layout,
            out=out,
            vocabulary_format=vocabulary_format,
            progress=progress,
            **keywords(rules, cleaning, options, crew),
        )
    show(found, out, as_json)


def check(
    words: Annotated[Path, Parameter(help="A word list, a CMU or Kaldi lexicon, a language model, a bundle or en-us.")],
    logs: LogPaths,
    /,
    *,
    test: TestDays = (),
    out: Annotated[Path | None, Parameter(help="A folder for missing_words.csv, results.json and report.html.")] = None,
    as_json: JsonFlag = False,
    rules: WordGroup = DEFAULT_WORD_OPTIONS,
    cleaning: CleaningGroup = NO_CLEANING,
    options: LogGroup = DEFAULT_LOG_OPTIONS,
    crew: CrewGroup = HERE,
) -> None:
    """Score an existing word list on recorded logs, and list the missing words that would help most.

    Example: voxfit check lexicon.txt logs/ --test 2011-10-11
    """
    with progress_display() as progress:
        found = voxfit.check(
            words, logs, test=test, out=out, progress=progress, **keywords(rules, cleaning, options, crew)
        )
    show(found, out, as_json)


def demo(
    *,
    out: Annotated[Path, Parameter(help="A folder for the log, its study and a bundle.")] = Path("voxfit-demo"),
    vocabulary_format: VocabularyFormat = "words",
    as_json: JsonFlag = False,
    rules: RuleGroup = DEFAULT_RULES,
) -> None:
    """Make up a small shop's query log, 15 weeks long, study it, and build a recogniser from it.

    Example: voxfit demo --out voxfit-demo
    """
    with progress_display() as progress:
        found = voxfit.demo(out=out, vocabulary_format=vocabulary_format, progress=progress, **keywords(rules))
    show(found, out, as_json)
    if not as_json:
        print(f"\nRecogniser: {out / 'bundle'}, with a report of its own.")
        print(how_to_try(out / "bundle"))
