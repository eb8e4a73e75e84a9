"""Whole language models: read from ARPA text or PocketSphinx's binary trie, and written as ARPA text."""

import re
from pathlib import Path

import numpy as np
import polars as pl
from xopen import xopen

from voxfit_models.errors import VoxfitError
from voxfit_models.language.model import LanguageModel
from voxfit_models.language.trie import ABSENT, MARKS, Trie, renumbering
from voxfit_models.vocabulary.spelling import canonical
from voxfit_streams.logs.sources import explained
from voxfit_streams.words import sphinx_trie
from voxfit_streams.words.language_models import read_words
from voxfit_streams.words.sphinx_trie import Entries

NEVER = -99.0
"""How ARPA files write the logarithm of zero."""
DIGITS = 6

_DATA = re.compile(rb"\\data\\[ \t\r]*\n")
_HEADING = re.compile(rb"\n[ \t]*\\(?:\d+-grams:|end\\)")


def write_arpa(path: Path, model: LanguageModel) -> None:
    trie, words = model.trie, pl.Series(list(model.words), dtype=pl.String)
    levels = [level for level, keys in enumerate(trie.keys) if len(keys)]
    with path.open("wb") as file:
        file.write("".join(["\\data\\\n", *(f"ngram {n + 1}={len(trie.keys[n])}\n" for n in levels)]).encode())
        for level in levels:
            file.write(f"\n\\{level + 1}-grams:\n".encode())
            file.flush()
            text = pl.select(pl.concat_str([words.gather(column) for column in trie.rows(level).T], separator=" "))
            columns = {"probability": _logarithms(model.probabilities[level]), "ngram": text.to_series()}
            if level < levels[-1]:
                columns["backoff"] = _logarithms(model.backoffs[level])
            pl.DataFrame(columns).write_csv(
                file, include_header=False, separator="\t", quote_style="never", float_precision=DIGITS
            )
        file.write(b"\n\\end\\\n")


@np.errstate(all="ignore")  # damaged values are refused at the end
def read_language_model(path: Path) -> LanguageModel:
    """In lower case. Of two words that differ only in case, the first stays. The file may be compressed."""
    spelt = read_words(path)
    with explained(str(path)), xopen(path, "rb", threads=0) as file:
        content = file.read()
    if b"Darpa Trigram LM" in content[:32]:
        raise VoxfitError(f"{path} is in the old DMP format. Convert it to ARPA text with sphinx_lm_convert.")
    try:
        levels = sphinx_trie.entries(content) if content.startswith(sphinx_trie.MARK) else _entries(content, spelt)
        return _model(spelt, levels)
    except (ValueError, IndexError, pl.exceptions.PolarsError) as error:
        raise VoxfitError(f"{path} is cut short or damaged. Copy or export it again.") from error


def _entries(content: bytes, words: list[str]) -> list[Entries]:
    content = _DATA.split(content)[-1]  # a comment above it may describe the format, headings and all
    _, *sections, _ = _HEADING.split(content)
    if b"\\end\\" not in content:
        raise ValueError
    levels = []
    for length, section in enumerate(sections, 1):
        fields = pl.Series(section.decode().split("\n")).str.extract_all(r"[^ \t\r]+")
        fields = fields.filter(fields.list.len() > 0)
        columns = [fields.list.get(1 + column) for column in range(length)]
        rows = [column.replace_strict(words, range(len(words)), return_dtype=pl.Int64) for column in columns]
        backoffs = fields.list.get(1 + length, null_on_oob=True).cast(float).fill_null(0)
        levels.append(Entries(np.column_stack(rows), fields.list.first().cast(float).to_numpy(), backoffs.to_numpy()))
    return levels


def _model(spelt: list[str], levels: list[Entries]) -> LanguageModel:
    firsts: dict[str, str] = {}
    for word in spelt:
        firsts.setdefault(canonical(word), word)
    words = list(dict.fromkeys([*MARKS, *firsts]))
    numbers = renumbering(spelt, [firsts.get(word, word) for word in words])
    kept = [(numbers[level.rows] != ABSENT).all(axis=1) for level in levels]
    ngrams = [numbers[level.rows[rows]] for level, rows in zip(levels, kept, strict=True)]
    trie = Trie.of(len(words), ngrams)
    probabilities = [np.zeros(trie.size)]
    backoffs: list[np.ndarray] = []
    for level, (entries, rows) in enumerate(zip(levels, kept, strict=True)):
        if level:  # a pruned file may lack the shorter parts of its n-grams, which then back off
            probabilities.append(backoffs[-1][trie.histories(level)] * probabilities[-1][trie.suffixes[level]])
        backoffs.append(np.ones(len(trie.keys[level])))
        places = trie.find(ngrams[level])
        probabilities[level][places] = 10.0 ** entries.log_probabilities[rows]
        backoffs[level][places] = 10.0 ** entries.log_backoffs[rows]
    if not all(np.isfinite(values).all() for values in (*probabilities, *backoffs)) or not probabilities[0].any():
        raise ValueError
    probabilities = [np.minimum(values, 1) for values in probabilities]  # rounding can leave a logarithm above zero
    return LanguageModel(words, trie, probabilities, backoffs[:-1])


def _logarithms(values: np.ndarray) -> np.ndarray:
    return np.log10(np.maximum(values, 10**NEVER))
