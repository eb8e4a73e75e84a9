"""The jobs that read query logs and measure vocabularies."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from voxfit.bundles import build
from voxfit.keywords import JobSettings, RuleKeywords, VocabularyKeywords
from voxfit_models.progress import Progress, silent

if TYPE_CHECKING:
    from voxfit.vocabulary_results import VocabularyResults
    from voxfit_streams.logs.sources import Logs
    from voxfit_streams.replay.trials import Days
    from voxfit_streams.words.options import Paths

VocabularyFormat = Literal["words", "counts", "kaldi"]


def replay(
    logs: "Logs",
    *,
    train: str | Sequence[str] = (),
    test: "Days" = (),
    base: "Paths" = (),
    out: str | Path | None = None,
    vocabulary_format: VocabularyFormat = "words",
    progress: Progress = silent,
    **keywords: Unpack[VocabularyKeywords],
) -> "VocabularyResults":
    """Build vocabularies from logs or a table, and score each training window on each test day after it."""
    from voxfit.vocabulary_results import VocabularyResults, output_folder
    from voxfit_streams.replay import jobs

    settings = JobSettings.of(keywords)
    output = output_folder(out, logs, base, settings.cleaning.rewrite, settings.cleaning.block)
    with _arguments(settings) as arguments:
        findings = jobs.replay(logs, train, test, base=base, progress=progress, **arguments)
    return VocabularyResults.of(findings, output, vocabulary_format)


def study(
    logs: "Logs",
    *,
    base: "Paths" = (),
    layout: Literal["recent", "paper"] = "recent",
    out: str | Path | None = None,
    vocabulary_format: VocabularyFormat = "words",
    progress: Progress = silent,
    **keywords: Unpack[VocabularyKeywords],
) -> "VocabularyResults":
    """Recommend a vocabulary to ship: from how much history, at what threshold, and how often to refresh it."""
    from voxfit.vocabulary_results import VocabularyResults, output_folder
    from voxfit_streams.replay import jobs

    settings = JobSettings.of(keywords)
    output = output_folder(out, logs, base, settings.cleaning.rewrite, settings.cleaning.block)
    with _arguments(settings) as arguments:
        findings = jobs.study(logs, base=base, layout=layout, progress=progress, **arguments)
    return VocabularyResults.of(findings, output, vocabulary_format)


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
    settings = JobSettings.of(keywords)
    output = output_folder(out, logs, words, settings.cleaning.rewrite, settings.cleaning.block)
    with _arguments(settings) as arguments:
        findings = jobs.check(words, logs, test, progress=progress, **arguments)
    return VocabularyResults.of(findings, output)


def demo(
    *,
    out: str | Path = "voxfit-demo",
    vocabulary_format: VocabularyFormat = "words",
    progress: Progress = silent,
    **keywords: Unpack[RuleKeywords],
) -> "VocabularyResults":
    """Make up a small shop's query log, study it, and build a recogniser from it in the folder `bundle`."""
    from voxfit_streams.logs.demo.log import write_demo_log

    JobSettings.of(keywords)
    log = write_demo_log(Path(out))
    found = study(log, out=out, vocabulary_format=vocabulary_format, progress=progress, **keywords)
    found.document["bundle"] = build(log, out=Path(out) / "bundle", progress=progress, **keywords)["bundle"]
    return found


@contextmanager
def _arguments(settings: JobSettings) -> Iterator[dict[str, Any]]:
    from voxfit_streams.crews.hiring import crew_on

    with crew_on(settings.crew) as crew:
        yield {"rules": settings.rules, "options": settings.options, "cleaning": settings.cleaning, "crew": crew}
