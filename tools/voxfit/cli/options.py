"""Options that the vocabulary and Kafka commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from voxfit_models.errors import UsageError
from voxfit_models.vocabulary.rules import Normalizer, Rules
from voxfit_streams.cleaning.options import Cleaning
from voxfit_streams.logs.options import LogOptions


@dataclass(frozen=True, kw_only=True)
class WordOptions:
    """What counts as a word, and when one may be shown."""

    min_cookies: int = Rules.min_cookies
    """Distinct cookies that must have typed a word, two of them on one day. 1 turns this rule off."""
    target: float = Rules.target
    """The acceptable OoV rate, as a fraction."""
    normalizer: Normalizer = Rules.normalizer
    """spoken reads gawker.com as gawker dot com; strict drops every token that is not a plain word."""
    language: str = Rules.language
    """The language in which numbers are read, such as de or pt-BR."""
    allow_rare_words: bool = False
    """Also write words counted fewer than 15 times, which can identify people."""


@dataclass(frozen=True, kw_only=True)
class RuleOptions(WordOptions):
    """The same, for the commands that make vocabularies."""

    thresholds: str = ",".join(map(str, Rules.thresholds))
    """Counts that a word must reach; each gives one vocabulary."""


def keywords(*groups: object) -> dict[str, Any]:
    """Groups of options, as the keyword arguments of a job."""
    given = {name: value for group in groups for name, value in vars(group).items()}
    if isinstance(listed := given.get("thresholds"), str):
        try:
            given["thresholds"] = [int(threshold) for threshold in listed.split(",")]
        except ValueError:
            raise UsageError(f"--thresholds {listed} is not a list of whole numbers, such as 60,30,15.") from None
    return given


LogPaths = Annotated[
    list[str],  # a Path would fold the slashes of an address
    Parameter(
        name="LOG",
        allow_leading_hyphen=False,
        help="Log files, folders or patterns, s3://, gs:// or az:// addresses, or - for standard input.",
    ),
]
WordGroup = Annotated[WordOptions, Parameter(name="*", group="Vocabulary options")]
RuleGroup = Annotated[RuleOptions, Parameter(name="*", group="Vocabulary options")]
LogGroup = Annotated[LogOptions, Parameter(name="*", group="Log options")]
CleaningGroup = Annotated[Cleaning, Parameter(name="*", group="Cleaning options")]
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
    Parameter(help="One word a line, 'word count' lines, or Kaldi's words.txt."),
]

DEFAULT_WORD_OPTIONS, DEFAULT_RULES, DEFAULT_LOG_OPTIONS = WordOptions(), RuleOptions(), LogOptions()
