"""The keyword arguments that many jobs share. `Rules` and `LogOptions` say what each means, and hold the defaults."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from voxfit_models.vocabulary.rules import Normalizer, Rules
from voxfit_streams.logs.options import LogOptions


class RuleKeywords(TypedDict, total=False):
    """What makes a word part of a vocabulary."""

    thresholds: Sequence[int]
    min_cookies: int
    target: float
    normalizer: Normalizer
    allow_rare_words: bool


class LogKeywords(TypedDict, total=False):
    """How a log is read."""

    cookie_field: str | None
    time_field: str | None
    query_field: str | None
    columns: str | None
    time_format: str | None
    timezone: str
    encoding: str
    where: str | None
    no_cookies: bool
    distinct: bool
    max_rejected: float


class VocabularyKeywords(RuleKeywords, LogKeywords, total=False):
    """Both kinds."""


def rules_and_log_options(keywords: Mapping[str, Any]) -> tuple[Rules, LogOptions]:
    if unknown := keywords.keys() - VocabularyKeywords.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    of_rules = {name: value for name, value in keywords.items() if name in RuleKeywords.__optional_keys__}
    of_logs = {name: value for name, value in keywords.items() if name not in of_rules}
    return Rules(**of_rules), LogOptions(**of_logs)
