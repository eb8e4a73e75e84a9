"""Options that the vocabulary and Kafka commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from voxfit_models.errors import UsageError
from voxfit_models.vocabulary.rules import Normalizer, Rules
from voxfit_streams.logs.options import LogOptions


@dataclass(frozen=True, kw_only=True)
class RuleOptions:
    thresholds: str = ",".join(map(str, Rules.thresholds))
    """Counts that a word must reach; each gives one vocabulary."""
    min_cookies: int = Rules.min_cookies
    """Distinct cookies that must have typed a word. 1 turns this rule off."""
    target: float = Rules.target
    """The acceptable OoV rate, as a fraction."""
    normalizer: Normalizer = Rules.normalizer
    """strict drops tokens such as gawker.com; spoken makes them gawker dot com."""
    allow_rare_words: bool = False
    """Also write words counted fewer than 15 times, which can identify people."""

    def rules(self) -> Rules:
        try:
            thresholds = tuple(int(threshold) for threshold in self.thresholds.split(","))
        except ValueError:
            raise UsageError(
                f"--thresholds {self.thresholds} is not a list of whole numbers, such as 60,30,15."
            ) from None
        return Rules(thresholds, self.min_cookies, self.target, self.normalizer, self.allow_rare_words)


LogPaths = Annotated[
    list[Path],
    Parameter(name="LOG", allow_leading_hyphen=False, help="Log files or folders, or - for standard input."),
]
RuleGroup = Annotated[RuleOptions, Parameter(name="*", group="Vocabulary options")]
LogGroup = Annotated[LogOptions, Parameter(name="*", group="Log options")]
OutFolder = Annotated[Path | None, Parameter(help="A folder for the vocabularies, results.json and report.html.")]
VocabularyFormat = Annotated[
    Literal["words", "counts", "kaldi"],
    Parameter(help="One word a line, 'word count' lines, or Kaldi's words.txt."),
]

DEFAULT_RULES, DEFAULT_LOG_OPTIONS = RuleOptions(), LogOptions()
