"""results.json, which is also what --json prints."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from voxfit_models.vocabulary.days import Window
from voxfit_models.vocabulary.findings import Findings, Result
from voxfit_models.vocabulary.recommendation import Recommendation

FORMAT_VERSION = 1
MISSING_WORDS_LISTED = 1000

Files = Mapping[tuple[Window | None, int | None], Path]
"""Vocabulary files by window and threshold."""


def as_json(findings: Findings, files: Files) -> dict[str, Any]:
    def row(result: Result) -> dict[str, Any]:
        return _row(result, findings.has_cookies, files.get((result.window, result.threshold)))

    rules, document = findings.rules, dict[str, Any](format_version=FORMAT_VERSION)
    if account := findings.account:
        document["input"] = {"rows": account.rows, "empty": account.empty, "rejected": account.rejected}
        document["skipped"] = {"filtered": account.filtered, "duplicates": account.duplicates, **account.reasons}
        document["skipped"] |= {"keystrokes": account.keystrokes, "over_cookie_limit": account.over_cookie_limit}
    document["settings"] = {"min_cookies": rules.min_cookies, "target": rules.target, "normalizer": rules.normalizer}
    document["results"] = [row(result) for result in findings.results]
    document["answers"] = [
        {
            "goal": answer.goal,
            "reached": answer.reached,
            "exact": bool(findings.exact),
            **row(answer.result),
            "best_above_floor": answer.best_above_floor and row(answer.best_above_floor),
        }
        for answer in findings.answers
    ]
    if findings.base_alone:
        document["base"] = [row(result) for result in findings.base_alone]
    if found := findings.recommendation:
        document |= _recommendation(found, files.get((found.window, found.threshold)))
    if (window := findings.upcoming) in findings.vocabularies:
        document["upcoming"] = [
            {
                "train_start": str(window.start),
                "train_end": str(window.end),
                "threshold": threshold,
                "vocabulary_size": len(findings.vocabularies[window].at(threshold).words),
                "vocabulary_file": str(files[window, threshold]) if (window, threshold) in files else None,
                "complete": findings.upcoming_complete,
                "reasons": list(findings.upcoming_reasons),
            }
            for threshold in rules.thresholds
            if threshold >= rules.floor
        ]
    if findings.missing:
        pairs = zip(findings.missing.words[:MISSING_WORDS_LISTED], findings.missing.counts.tolist(), strict=False)
        document["missing_words"] = [{"word": word, "count": count} for word, count in pairs]
    return document | {"notes": list(findings.notes)}


def _recommendation(found: Recommendation, file: Path | None) -> dict[str, Any]:
    return {
        "recommendation": {
            "window_days": found.window.length,
            "threshold": found.threshold,
            "refresh_days": found.refresh_days,
            "vocabulary_size": found.vocabulary_size,
            "oov_rate": found.oov_rate,
            "vocabulary_file": file and str(file),
            "new_words": found.new_words,
            "train_start": str(found.window.start),
            "train_end": str(found.window.end),
            "test_days": [str(day) for day in found.test_days],
        },
        "history": [
            {"window_days": row.window_days, "vocabulary_size": row.vocabulary_size, "oov_rate": row.rate}
            for row in found.history
        ],
        "freshness": [
            {"age_days": age, "window_days": found.ageing.window_days, "oov_rate": rate}
            for age, rate in enumerate(found.ageing.rates, 1)
        ],
        "rising_words": [asdict(word) for word in found.rising],
    }


def _row(result: Result, has_cookies: bool, file: Path | None) -> dict[str, Any]:
    score, window = result.score, result.window
    return {
        "train_start": window and str(window.start),
        "train_end": window and str(window.end),
        "test_day": str(result.test_day),
        "threshold": result.threshold,
        "vocabulary_size": result.vocabulary_size,
        "new_words": result.new_words,
        "words": score.words,
        "oov_words": score.oov_words,
        "oov_rate": score.oov_rate,
        "cookies": score.cookies if has_cookies else None,
        "cookies_within_target": score.cookies_within_target if has_cookies else None,
        "vocabulary_file": file and str(file),
        "oov_rate_interval": score.oov_interval and list(score.oov_interval),
        "within_target_interval": score.share_interval and list(score.share_interval),
        "cookie_spread": list(score.spread) if has_cookies else None,
        "dropped_tokens": result.dropped_tokens,
        "missing_days": [str(day) for day in result.missing_days],
        "complete": result.complete,
        "reasons": list(result.reasons),
    }
