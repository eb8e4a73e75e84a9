"""How a lexicon differs from that of the bundle which it replaces."""

from collections.abc import Collection, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voxfit_models.vocabulary.rules import Rules
from voxfit_tools.bundle.folder import read_bundle
from voxfit_tools.recognition.text import VARIANT, read_lines

MOST_WORDS_LISTED = 1000


@dataclass(frozen=True)
class Earlier:
    """The bundle that is about to be replaced."""

    words: Set[str]
    settings: dict[str, Any]
    is_complete: bool

    @classmethod
    def read(cls, folder: Path) -> Earlier | None:
        bundle = read_bundle(folder)
        if not bundle or not bundle.dictionary.is_file():
            return None
        words = {line.partition(" ")[0] for line in read_lines(bundle.dictionary)}
        words = {word for word in words if not VARIANT.search(word)}
        return cls(words, bundle.document.get("settings", {}), bundle.document.get("complete", True))

    @property
    def members(self) -> Set[str]:
        """The words that stay more easily than others enter. There are none unless a log chose them."""
        return self.words if "threshold" in self.settings else set()

    def changes_to(self, words: Collection[str], rules: Rules, blocked: Set[str]) -> dict[str, Any]:
        """A removed word is named only if it was published under a floor as strict as today's, and is not blocked."""
        added, removed = [word for word in words if word not in self.words], sorted(self.words - set(words))
        was_as_strict = (
            self.settings.get("threshold", 0) >= rules.floor
            and self.settings.get("min_cookies", 0) >= rules.min_cookies
        )
        named = [word for word in removed if word not in blocked] if was_as_strict else []
        return {
            "words_added": len(added),
            "words_removed": len(removed),
            "added": added[:MOST_WORDS_LISTED],
            "removed": named[:MOST_WORDS_LISTED],
        }
