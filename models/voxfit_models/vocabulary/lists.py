"""The lists of words that a user brings along."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, repr=False, eq=False)
class WordLists:
    """All text here is in canonical form."""

    base: frozenset[str] = frozenset()
    """Public words. They are in every vocabulary, and need no privacy floor."""
    checked: frozenset[str] = frozenset()
    """A list that is being scored."""
    blocked: frozenset[str] = frozenset()
    """Words that are in no vocabulary, even if the base has them."""
    rewrites: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """From what people type, one token or several, to the words that they say."""

    def hold(self, token: str) -> bool:
        return token in self.base or token in self.checked or token in self.blocked


NO_LISTS = WordLists()
