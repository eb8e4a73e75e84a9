"""From the options that name files of words to the lists in them."""

from collections.abc import Sequence
from pathlib import Path

from voxfit_models.vocabulary.lists import WordLists
from voxfit_streams.words.rewrites import read_rewrites
from voxfit_streams.words.word_lists import read_every_word, read_word_list

Paths = str | Path | Sequence[str | Path]


def read_lists(
    base: Paths = (), rewrite: Path | None = None, block: Path | None = None, checked: str | Path | None = None
) -> WordLists:
    def words(paths: Paths | None) -> frozenset[str]:
        return frozenset().union(*map(read_word_list, [paths] if isinstance(paths, str | Path) else paths or ()))

    blocked = frozenset(read_every_word(block) if block else ())
    return WordLists(words(base) - blocked, words(checked), blocked, read_rewrites(rewrite) if rewrite else {})
