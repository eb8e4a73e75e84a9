"""What only PocketSphinx can read from a language model. A worker runs this, so it imports little."""

from pathlib import Path

from pocketsphinx import Config, LogMath, NGramModel


def log_unigrams(language_model: Path, words: list[str]) -> list[float] | None:
    """Natural logarithms, or None if PocketSphinx cannot read the file."""
    logarithms = LogMath()
    try:
        model = NGramModel(Config(), logarithms, str(language_model))
    except ValueError:
        return None
    return [logarithms.log_to_ln(model.prob([word])) for word in words]


def write_as_arpa(language_model: Path, out: Path) -> None:
    NGramModel(Config(), LogMath(), str(language_model)).write(str(out), NGramModel.str_to_type("arpa"))
