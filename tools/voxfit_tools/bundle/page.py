"""The report of a bundle that was built from queries."""

from typing import Any

from voxfit_tools.bundle.lexicon import ChosenWords
from voxfit_tools.pages.figures import number
from voxfit_tools.pages.page import render

MOST_ROWS = 1000


def page(document: dict[str, Any], chosen: ChosenWords) -> str:
    guessed = [
        (word, number(chosen.log_counts.get(word)), [" ".join(phones) for phones in chosen.dictionary[word]])
        for word in chosen.guessed[:MOST_ROWS]
    ]
    merged: dict[str, list[str]] = {}
    for word, right in list(chosen.respellings.items())[:MOST_ROWS]:
        merged.setdefault(" ".join(right), []).append(word)
    return render(
        "bundle.html",
        **document,
        guessed=guessed,
        all_guessed=len(chosen.guessed),
        merged=merged,
        unpronounceable=chosen.unpronounceable[:MOST_ROWS],
    )
