"""demo, replay, study and check."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import voxfit
from voxfit.cli.findings import show
from voxfit.cli.options import (
    DEFAULT_LOG_OPTIONS,
    DEFAULT_RULES,
    DEFAULT_WORD_OPTIONS,
    LogGroup,
    LogPaths,
    OutFolder,
    RuleGroup,
    VocabularyFormat,
    WordGroup,
    keywords,
)
from voxfit.cli.terminal import JsonFlag, progress_display

TrainDays = Annotated[
    tuple[str, ...],
    Parameter(show_default=False, help="A training window A..B; may be repeated. Default: the week before the test."),
]
TestDays = Annotated[
    tuple[str, ...],
    Parameter(show_default=False, help="DAY, A..B or A..B/7; may be repeated. Default: the log's last day."),
]


def replay(
    logs: LogPaths,
    /,
    *,
    train: TrainDays = (),
    test: TestDays = (),
    out: OutFolder = None,
    vocabulary_format: VocabularyFormat = "words",
    as_json: JsonFlag = False,
    rules: RuleGroup = DEFAULT_RULES,
    options: LogGroup = DEFAULT_LOG_OPTIONS,
) -> None:
    """Build vocabularies from recorded logs, and score each training window on each test day after it.

    Example: voxfit replay logs/ --train 2011-10-04..2011-10-10 --test 2011-10-11 --out sizes
    """
    with progress_display() as progress:
        found = voxfit.replay(
            logs,
            train=train,
            test=test,
            out=out,
            vocabulary_format=vocabulary_format,
            progress=progress,
            **keywords(rules, options),
        )
    show(found, out, as_json)


def study(
    logs: LogPaths,
    /,
    *,
    out: OutFolder = None,
    vocabulary_format: VocabularyFormat = "words",
    as_json: JsonFlag = False,
    rules: RuleGroup = DEFAULT_RULES,
    options: LogGroup = DEFAULT_LOG_OPTIONS,
) -> None:
    """Find how big a vocabulary must be, how fresh, and from how much history. Windows are chosen from the log.

    Example: voxfit study logs/ --out study
    """
    with progress_display() as progress:
        found = voxfit.study(
            logs, out=out, vocabulary_format=vocabulary_format, progress=progress, **keywords(rules, options)
        )
    show(found, out, as_json)


def check(
    words: Annotated[Path, Parameter(help="A word list, a CMU or Kaldi lexicon, or an ARPA model.")],
    logs: LogPaths,
    /,
    *,
    test: TestDays = (),
    out: Annotated[Path | None, Parameter(help="A folder for missing_words.csv, results.json and report.html.")] = None,
    as_json: JsonFlag = False,
    rules: WordGroup = DEFAULT_WORD_OPTIONS,
    options: LogGroup = DEFAULT_LOG_OPTIONS,
) -> None:
    """Score an existing word list on recorded logs, and list the missing words that would help most.

    Example: voxfit check lexicon.txt logs/ --test 2011-10-11
    """
    with progress_display() as progress:
        found = voxfit.check(words, logs, test=test, out=out, progress=progress, **keywords(rules, options))
    show(found, out, as_json)


def demo(
    *,
    out: Annotated[Path, Parameter(help="A folder for the log and its study.")] = Path("voxfit-demo"),
    vocabulary_format: VocabularyFormat = "words",
    as_json: JsonFlag = False,
    rules: RuleGroup = DEFAULT_RULES,
) -> None:
    """Make up a small shop's query log, 15 weeks long, and study it.

    Example: voxfit demo --out voxfit-demo
    """
    with progress_display() as progress:
        found = voxfit.demo(out=out, vocabulary_format=vocabulary_format, progress=progress, **keywords(rules))
    show(found, out, as_json)
