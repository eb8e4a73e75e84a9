"""The options of `worker` that a study stores. None stands for one that is left out."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

from cyclopts import Parameter

from voxfit_models.vocabulary.rules import Normalizer


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """The defaults named here are those of a new study."""

    topic: str | None = None
    """The topic of query events. A new study needs it."""
    schema_registry: str | None = None
    """The address of the Schema Registry that holds the schemas of Avro, Protobuf or JSON messages.
    Needs voxfit[registry]. SSL_CERT_FILE can name a private certificate authority."""
    window: int | None = None
    """The days that each vocabulary is counted from, up to 366. Default: 7."""
    thresholds: str | None = None
    """Counts that a word must reach; each gives one vocabulary. Default: 960,480,240,120,60,30,15."""
    order: int | None = None
    """Also publish phrases of up to this many words, at most 5. `voxfit build` needs 3. Default: 1, words only."""
    base: tuple[str, ...] | None = None
    """Public words that are in every vocabulary: a list, lexicon, language model, bundle or en-us. May be repeated."""
    check: str | None = None
    """A word list, lexicon or language model to score every day too."""
    rewrite: str | None = None
    """A file whose lines hold a typed form, a tab, and the words that people say for it."""
    block: str | None = None
    """A list of words that are never to be published."""
    min_cookies: int | None = None
    """Distinct cookies that must have typed a word, two of them on one day. Default: 5."""
    target: float | None = None
    """The acceptable OoV rate, as a fraction. Default: 0.01."""
    normalizer: Normalizer | None = None
    """spoken, the default, reads gawker.com as gawker dot com; strict drops every token that is not a plain word."""
    language: str | None = None
    """The language in which spoken reads numbers, such as de. Default: en."""
    allow_rare_words: bool | None = None
    """Also publish words counted fewer than 15 times, which can identify people."""
    cookie_field: str | None = None
    """The field that identifies a user, as a dotted path."""
    time_field: str | None = None
    """The field with the event's time, or @record for the record's own timestamp."""
    query_field: str | None = None
    """The field with the query."""
    count_field: str | None = None
    """The field that says how many queries a message stands for, or none."""
    time_format: str | None = None
    """A strptime format, for times that are neither ISO 8601 nor an epoch."""
    timezone: str | None = None
    """The zone whose calendar days count, and that of times without an offset. Default: UTC."""
    encoding: str | None = None
    """The messages' text encoding. Default: utf-8."""
    where: str | None = None
    """Keep only the messages for which this SQL condition holds."""
    no_cookies: bool | None = None
    """The messages have no cookies: drop the cookie rule and the per-cookie figures."""
    max_rejected: float | None = None
    """The share of rejected messages above which the worker warns. Default: 0.01."""
    start: date | None = None
    """The first day to count. Default: the topic's earliest."""
    grace: str | None = None
    """How long past its end a day still takes events, in event time. Default: 1h."""
    idle: str | None = None
    """A partition without a query for this long holds no day open. Default: 1m."""
    shards: int | None = None
    """Parts into which the counts are split among workers, up to 1,024. Default: 8."""


StudyGroup = Annotated[StudyOptions, Parameter(name="*", group="Study options (one left out keeps its stored value)")]
STORED = StudyOptions()
