"""From a census to findings."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from voxfit_models.progress import Progress
from voxfit_models.vocabulary.findings import Findings, Result
from voxfit_streams.replay.census import Census
from voxfit_streams.replay.trials import Trials
from voxfit_streams.replay.vocabularies import Vocabularies


def start_findings(census: Census, trials: Trials) -> Findings:
    """All but the vocabularies and their scores."""
    reader = census.reader
    reader.warn_of_rejected_rows()
    return Findings(
        census.rules,
        [],
        has_cookies=reader.has_cookies,
        base_alone=score_list(census, census.lists.base) if census.lists.base else [],
        sources=reader.names,
        account=reader.account,
        warnings=reader.account.warnings(),
        notes=trials.notes,
    )


def score_list(census: Census, words: Collection[str]) -> list[Result]:
    """A fixed list on each test day."""
    known = census.lexicon.among(words).astype(np.int64)
    return [
        Result(
            None, day, None, len(words), held.scores(known, [1], census.rules)[0], dropped_tokens=held.dropped_tokens
        )
        for day, held in sorted(census.held.items())
    ]


def score_trials(census: Census, trials: Trials, progress: Progress) -> Findings:
    findings, vocabularies, rules = start_findings(census, trials), Vocabularies(census, lowest=1), census.rules
    with ThreadPoolExecutor(2) as pool:
        for window in trials.windows:
            strengths = vocabularies.strengths(window)
            days = [day for trained, day in trials.pairs if trained == window]
            decisive = None if findings.results else pool.submit(vocabularies.decisive_rows, window, strengths, days[0])
            ranked = pool.submit(vocabularies.ranked, strengths, rules.lowest_shown)
            for rows in pool.map(partial(vocabularies.rows, window, strengths, thresholds=rules.thresholds), days):
                findings.results += rows
                progress("Scoring", len(findings.results) // len(rules.thresholds), len(trials.pairs))
            findings.vocabularies[window] = ranked.result()
            findings.exact += decisive.result() if decisive else []
    return findings
