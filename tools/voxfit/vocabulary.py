"""The jobs that read query logs and measure vocabularies."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from voxfit.keywords import RuleKeywords, VocabularyKeywords, rules_and_log_options
from voxfit_models.progress import Progress, silent

if TYPE_CHECKING:
    from voxfit.vocabulary_results import VocabularyResults
    from voxfit_streams.logs.sources import Logs
    from voxfit_streams.replay.jobs import Days

VocabularyFormat = Literal["words", "counts", "kaldi"]


def replay(
    logs: "Logs",
    *,
    train: str | Sequence[str] = (),
    test: "Days" = (),
    out: str | Path | None = None,
    vocabulary_format: VocabularyFormat = "words",
    progress: Progress = silent,
    **keywords: Unpack[VocabularyKeywords],
) -> "VocabularyResults":
    """Build vocabularies from logs or a table, and score each training window on each test day after it."""
    from voxfit.vocabulary_results import VocabularyResults, output_folder
    from voxfit_streams.replay import jobs

    rules, options = rules_and_log_options(keywords)
    output = output_folder(out, logs)
    findings = jobs.replay(logs, train, test, rules=rules, options=options, progress=progress)
    return VocabularyResults.of(findings, output, vocabulary_format)


def study(
    logs: "Logs",
    *,
    out: str | Path | None = None,
    vocabulary_format: VocabularyFormat = "words",
    progress: Progress = silent,
    **keywords: Unpack[VocabularyKeywords],
) -> "VocabularyResults":
    """Find how big a vocabulary must be, how fresh, and from how much history."""
    from voxfit.vocabulary_results import VocabularyResults, output_folder
    from voxfit_streams.replay import jobs

    rules, options = rules_and_log_options(keywords)
    output = output_folder(out, logs)
    return VocabularyResults.of(
        jobs.study(logs, rules=rules, options=options, progress=progress), output, vocabulary_format
    )


def check(
    words: str | Path,
    logs: "Logs",
    *,
    test: "Days" = (),
    out: str | Path | None = None,
    progress: Progress = silent,
    **keywords: Unpack[VocabularyKeywords],
) -> "VocabularyResults":
    """Score a word list, lexicon or language model, and find the missing words that would help most."""
    from voxfit.vocabulary_results import VocabularyResults, output_folder
    from voxfit_streams.replay import jobs

    if "thresholds" in keywords:
        raise TypeError("unexpected keyword argument 'thresholds'")
    rules, options = rules_and_log_options(keywords)
    output = output_folder(out, logs, words)
    return VocabularyResults.of(jobs.check(words, logs, test, rules=rules, options=options, progress=progress), output)


def demo(
    *,
    out: str | Path = "voxfit-demo",
    vocabulary_format: VocabularyFormat = "words",
    progress: Progress = silent,
    **keywords: Unpack[RuleKeywords],
) -> "VocabularyResults":
    """Make up a small shop's query log, and study it."""
    from voxfit_streams.logs.synthetic import write_demo_log

    rules_and_log_options(keywords)
    log = write_demo_log(Path(out) / "demo-log.tsv.gz")
    return study(log, out=out, vocabulary_format=vocabulary_format, progress=progress, **keywords)
