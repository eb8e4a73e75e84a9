"""Options that the vocabulary and Kafka commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from voxfit_models.errors import UsageError
from voxfit_models.vocabulary.rules import Normalizer, Rules
from voxfit_streams.cleaning.options import Cleaning
from voxfit_streams.crews.options import CrewOptions
from voxfit_streams.logs.options import LogOptions


@dataclass(frozen=True, kw_only=True)
class WordOptions:
    """What counts as a word, and when one may be shown."""

    min_cookies: int = Rules.min_cookies
    """Distinct cookies that must have typed a word, two of them on one day. Up to 250; 1 turns this rule off."""
    target: float = Rules.target
    """The acceptable OoV rate, as a fraction."""
    normalizer: Normalizer = Rules.normalizer
    """spoken reads gawker.com as gawker dot com; strict drops every token that is not a plain word."""
    language: str = Rules.language
    """The language in which numbers are read, such as de or pt-BR. Units are read only in English."""
    allow_rare_words: bool = False
    """Also write words counted fewer than 15 times, which can identify people."""


@dataclass(frozen=True, kw_only=True)
class RuleOptions(WordOptions):
    """The same, for the commands that make vocabularies."""

    thresholds: str = ",".join(map(str, Rules.thresholds))
    """Counts that a word must reach; each gives one vocabulary. build uses the lowest."""


def keywords(*groups: object) -> dict[str, Any]:
    """Groups of options, as the keyword arguments of a job."""
    given = {name: value for group in groups for name, value in vars(group).items()}
    if isinstance(listed := given.get("thresholds"), str):
        try:
            given["thresholds"] = [int(threshold) for threshold in listed.split(",")]
        except ValueError:
            raise UsageError(f"--thresholds {listed} is not a list of whole numbers, such as 60,30,15.") from None
    return given


_VOCABULARY = Group(
    "Vocabulary options",
    help="A cookie is any identifier of the visitor. The OoV rate is the share of words that a vocabulary lacks.",
)
_LOG = Group(
    "Log options",
    help="""Without these, fields are found by their names, and every run prints those that it chose.

--where takes Polars' SQL, such as "status = 200 AND page.lang = 'en'". Put a path with brackets in double quotes. \
A value that cannot be compared is NULL, and a time without an offset is UTC there. In an access log, it knows \
method, path and status.

Pass --count-field none if each row is one query, although a column looks like a count. --timezone takes a name \
such as Europe/Berlin, or an offset such as +05:30. The encoding is never guessed.""",
)
_CLEANING = Group(
    "Cleaning options",
    help="""In --rewrite, a typed form may have several words, letter case does not matter, and the longest match \
wins. Leave the spoken words out to drop the typed form.

A word in --block is left out even if the base has it, and still counts as missing from the vocabulary.

--as-you-type drops a query if the same cookie extends it within 10 seconds, or repeats or mends it within 3.

build and study turn --as-you-type and --max-per-cookie on by themselves where the log needs them.""",
)

LogPaths = Annotated[
    list[str],  # a Path would fold the slashes of an address
    Parameter(
        name="LOG",
        allow_leading_hyphen=False,
        help="Log files, folders or patterns, s3://, gs:// or az:// addresses, or - for standard input.",
    ),
]
WordGroup = Annotated[WordOptions, Parameter(name="*", group=_VOCABULARY)]
RuleGroup = Annotated[RuleOptions, Parameter(name="*", group=_VOCABULARY)]
LogGroup = Annotated[LogOptions, Parameter(name="*", group=_LOG)]
CleaningGroup = Annotated[Cleaning, Parameter(name="*", group=_CLEANING)]
CrewGroup = Annotated[CrewOptions, Parameter(name="*", group="Where to run")]
BaseWords = Annotated[
    tuple[Path, ...],
    Parameter(
        show_default=False,
        help="Public words that are in every vocabulary: a list, a lexicon, a language model, a bundle, or en-us for "
        "PocketSphinx's dictionary. May be repeated.",
    ),
]
OutFolder = Annotated[Path | None, Parameter(help="A folder for the vocabularies, results.json and report.html.")]
VocabularyFormat = Annotated[
    Literal["words", "counts", "kaldi"],
    Parameter(
        help="One word a line, 'word count' lines in a .counts.txt file, or Kaldi's words.txt as a .kaldi.txt file."
    ),
]

DEFAULT_WORD_OPTIONS, DEFAULT_RULES, DEFAULT_LOG_OPTIONS = WordOptions(), RuleOptions(), LogOptions()
