"""The store's words: those of catalogue.toml, invented names, and misspellings."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from itertools import product
from typing import Any

import numpy as np
import polars as pl

_NAME_STARTS = "zor kel vel bran tor mar quin dal fen lum nov riv sol tav wex bry cor dov gal jun kav lor mel pav syl"
_NAME_MIDDLES = ("", "", "", "an", "el", "id", "om", "ar", "iv", "ul")
_NAME_ENDS = "ia ix ora ando etta ico ova ex ino ura ara eon isk umo ari onda"


class Choices:
    """Several lists of phrases, each of which is drawn from by Zipf's law."""

    def __init__(self, lists: Sequence[Sequence[str]]) -> None:
        self.phrases = pl.Series([phrase for phrases in lists for phrase in phrases], dtype=pl.String)
        weights = [1 / (np.arange(len(phrases)) + 2) for phrases in lists]
        # List i covers the interval from i to i + 1.
        self._bounds = np.concatenate([place + some.cumsum() / some.sum() for place, some in enumerate(weights)])

    def places(self, random: np.random.Generator, lists: np.ndarray) -> np.ndarray:
        """For each of these lists, the place in `phrases` of one of its own."""
        return self._bounds.searchsorted(lists + random.uniform(1e-9, 1 - 1e-9, len(lists)))

    def draw(self, random: np.random.Generator, lists: np.ndarray, share: float = 1) -> pl.Series:
        """A phrase from each of these lists; or null, in all but a share of them."""
        return sometimes(random, self.phrases.gather(self.places(random, lists)), share)


def read_catalogue() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("catalogue.toml").read_text("utf-8"))


def entries(listed: str) -> list[str]:
    return [entry.strip() for entry in listed.split(",")]


def sometimes(random: np.random.Generator, phrases: pl.Series, share: float) -> pl.Series:
    return phrases if share == 1 else phrases.set(pl.Series(random.random(len(phrases)) >= share), None)


def invent_names(random: np.random.Generator, count: int) -> list[str]:
    """Such as zorvia and kelanova. They repeat only after a few thousand."""
    names = sorted(set(map("".join, product(_NAME_STARTS.split(), _NAME_MIDDLES, _NAME_ENDS.split()))))
    return np.resize(random.permutation(names), count).tolist()


def misspell(query: str, where: float, how: float) -> str:
    """Drop, double or swap a letter of the longest word. `where` and `how` are random, from 0 to 1."""
    word = max(query.split(), key=len)
    if len(word) < 5 or not word.isalpha():
        return query
    at = 1 + int(where * (len(word) - 2))
    letter, following = word[at], word[at + 1]
    slip = following if how < 0.5 else letter + letter + following if how < 0.7 else following + letter
    return query.replace(word, word[:at] + slip + word[at + 2 :], 1)
