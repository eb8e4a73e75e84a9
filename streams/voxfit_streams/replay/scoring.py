"""From a census to findings."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from voxfit_models.progress import Progress
from voxfit_models.vocabulary.findings import Findings
from voxfit_streams.replay.census import Census
from voxfit_streams.replay.trials import Trials
from voxfit_streams.replay.vocabularies import Vocabularies


def start_findings(census: Census, trials: Trials, vocabularies: Vocabularies) -> Findings:
    """All but the vocabularies and their scores."""
    reader = census.reader
    reader.warn_of_rejected_rows()
    return Findings(
        census.rules,
        [],
        has_cookies=reader.has_cookies,
        base_alone=vocabularies.list_rows(census.lists.base) if census.lists.base else [],
        sources=reader.names,
        account=reader.account,
        warnings=reader.account.warnings(),
        notes=trials.notes,
    )


def score_trials(census: Census, trials: Trials, progress: Progress) -> Findings:
    vocabularies, rules = Vocabularies(census, lowest=1), census.rules
    findings = start_findings(census, trials, vocabularies)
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
