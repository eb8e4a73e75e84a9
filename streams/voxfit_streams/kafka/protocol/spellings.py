"""The spellings of the words and phrases that pass the privacy floor, by their hashes."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np
import polars as pl

from voxfit_models.vocabulary.partials import Vocabulary
from voxfit_models.vocabulary.sorted_rows import in_both


@dataclass(frozen=True, repr=False, eq=False)
class Spellings:
    """Words by their keys. A phrase has tabs between its words."""

    keys: np.ndarray
    text: str
    """The words in the order of the keys, each followed by a space. One string is far smaller than millions."""

    @classmethod
    def of(cls, words: Mapping[int, str]) -> Self:
        return cls(np.fromiter(words, "<u8"), " ".join([*words.values(), ""]))

    @classmethod
    def from_rows(cls, rows: Iterable[bytes]) -> Self:
        parts = [(b"", ""), *map(msgspec.msgpack.decode, rows)]
        keys, texts = zip(*parts, strict=True)
        return cls(np.frombuffer(b"".join(keys), "<u8"), "".join(texts))

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode((self.keys.tobytes(), self.text))

    def spell(self, vocabulary: Vocabulary) -> Spelled:
        """The part of a vocabulary that has spellings here."""
        order = self.keys.argsort()
        rows, places = in_both(vocabulary.keys, self.keys[order])
        words = pl.Series([self.text]).str.split(" ")[0].gather(order[places])
        return Spelled(vocabulary.take(rows), words)


@dataclass(frozen=True, repr=False, eq=False)
class Spelled:
    """A vocabulary with the spelling of each of its keys."""

    vocabulary: Vocabulary
    words: pl.Series

    def spellings(self) -> Spellings:
        return Spellings(self.vocabulary.keys, (self.words + " ").str.join().item())

    def as_text(self, blocked: Set[str] = frozenset()) -> bytes:
        """Lines of a word, a tab and its count, in the order of `RankedWords`. None holds a blocked word."""
        rows = pl.DataFrame({"word": self.words, "count": self.vocabulary.strengths})
        if blocked:
            is_blocked = pl.col("word").str.split("\t").list.eval(pl.element().is_in(list(blocked))).list.any()
            rows = rows.filter(~is_blocked)
        rows = rows.with_columns(pl.col("word").str.replace_all("\t", " ", literal=True))
        ranked = rows.sort("count", "word", descending=[True, False])
        return ranked.write_csv(separator="\t", include_header=False, quote_style="never").encode()
