"""demo, replay, study and check."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from voxfit_streams.files import check_writable
from voxfit_tools.cli.findings import deliver
from voxfit_tools.cli.options import (
    DEFAULT_LOG_OPTIONS,
    DEFAULT_RULES,
    LogGroup,
    LogPaths,
    OutFolder,
    RuleGroup,
    VocabularyFormat,
)
from voxfit_tools.cli.terminal import JsonFlag, progress_display

if TYPE_CHECKING:
    from voxfit_streams.replay.findings import Findings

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
    from voxfit_streams.replay import jobs

    job = partial(jobs.replay, logs, train, test, rules=rules.rules(), options=options)
    deliver(_run(job, out), out, as_json, vocabulary_format)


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
    from voxfit_streams.replay import jobs

    deliver(_run(partial(jobs.study, logs, rules=rules.rules(), options=options), out), out, as_json, vocabulary_format)


def check(
    words: Annotated[Path, Parameter(help="A word list, a CMU or Kaldi lexicon, or an ARPA model.")],
    logs: LogPaths,
    /,
    *,
    test: TestDays = (),
    out: Annotated[Path | None, Parameter(help="A folder for missing_words.csv, results.json and report.html.")] = None,
    as_json: JsonFlag = False,
    rules: RuleGroup = DEFAULT_RULES,
    options: LogGroup = DEFAULT_LOG_OPTIONS,
) -> None:
    """Score an existing word list on recorded logs, and list the missing words that would help most.

    Example: voxfit check lexicon.txt logs/ --test 2011-10-11
    """
    from voxfit_streams.replay import jobs

    deliver(_run(partial(jobs.check, words, logs, test, rules=rules.rules(), options=options), out), out, as_json)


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
    from voxfit_streams.logs.synthetic import write_demo_log

    rules.rules()
    log = write_demo_log(out / "demo-log.tsv.gz")
    study([log], out=out, vocabulary_format=vocabulary_format, as_json=as_json, rules=rules)


def _run(job: "Callable[..., Findings]", out: Path | None) -> "Findings":
    if out:
        check_writable(out)
    with progress_display() as progress:
        return job(progress=progress)
