"""The keyword arguments that many jobs share. The classes in `JobSettings` hold their meanings and defaults."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

from voxfit_models.errors import UsageError
from voxfit_models.vocabulary.rules import Normalizer, Rules
from voxfit_streams.cleaning.options import Cleaning
from voxfit_streams.crews.options import CrewOptions
from voxfit_streams.logs.options import LogOptions

if TYPE_CHECKING:
    from voxfit_streams.kafka.connection import SaslMechanism


class RuleKeywords(TypedDict, total=False):
    """What makes a word part of a vocabulary."""

    thresholds: Sequence[int]
    min_cookies: int
    target: float
    normalizer: Normalizer
    language: str
    allow_rare_words: bool


class LogKeywords(TypedDict, total=False):
    """How a log is read."""

    cookie_field: str | None
    time_field: str | None
    query_field: str | None
    count_field: str | None
    columns: str | None
    time_format: str | None
    timezone: str
    encoding: str
    where: str | None
    no_cookies: bool
    distinct: bool
    max_rejected: float


class CleaningKeywords(TypedDict, total=False):
    """How a log is cleaned."""

    rewrite: str | Path | None
    block: str | Path | None
    max_per_cookie: int | None
    as_you_type: bool


class CrewKeywords(TypedDict, total=False):
    """Where a job runs."""

    jobs: int | None
    scheduler: str | None


class VocabularyKeywords(RuleKeywords, LogKeywords, CleaningKeywords, CrewKeywords, total=False):
    """All four kinds."""


class SecurityKeywords(TypedDict, total=False):
    """How to log in to a Kafka cluster. `Connection` says what each means."""

    tls: bool
    tls_ca: str | Path | None
    tls_cert: str | Path | None
    tls_key: str | Path | None
    sasl_mechanism: "SaslMechanism"
    sasl_username: str | None
    sasl_password: str | None
    sasl_token_file: str | Path | None
    sasl_token_url: str | None
    sasl_scope: str | None
    sasl_extensions: str | None


class JobSettings(NamedTuple):
    """The keyword arguments of a job, sorted by kind."""

    rules: Rules
    options: LogOptions
    cleaning: Cleaning
    crew: CrewOptions

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "JobSettings":
        if unknown := keywords.keys() - VocabularyKeywords.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")

        for name in ("rewrite", "block"):
            if not isinstance(keywords.get(name), str | Path | None):
                raise UsageError(f"`{name}` is the path of a file.")

        def given(kind: type) -> dict[str, Any]:
            return {name: value for name, value in keywords.items() if name in kind.__annotations__}

        return cls(
            Rules(**given(RuleKeywords)),
            LogOptions(**given(LogKeywords)),
            Cleaning(**given(CleaningKeywords)),
            CrewOptions(**given(CrewKeywords)),
        )
