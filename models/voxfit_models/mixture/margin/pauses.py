"""Long utterances cut at their pauses, because a transcript's graph costs its words times its frames."""

from collections.abc import Iterator, Sequence

import numpy as np

from voxfit_models.mixture.margin.network import Language

SHORTEST_PIECE = 500
SHORTEST_PAUSE = 10
"""In frames. Each side of a cut needs enough of them for a silence of its own."""
WORDS_FOR_A_PIECE = 10
"""So many make a piece however fast they are spoken."""


def cut_at_pauses(
    words: Sequence[str], phones: np.ndarray, states: np.ndarray, language: Language
) -> Iterator[tuple[int, Sequence[str]]]:
    """Each piece's length and words. Each frame has a phone's name, and a state's number that rises within a phone."""
    done_frames = done_words = 0
    if len(phones) >= 2 * SHORTEST_PIECE:
        starts = np.flatnonzero(np.append(True, (phones[1:] != phones[:-1]) | (states[1:] < states[:-1])))
        spoken = ~np.isin(phones[starts], list(language.fillers))
        firsts, ends = starts[spoken], np.append(starts[1:], len(phones))[spoken]
        for count, place in enumerate(_word_ends(words, tuple(phones[firsts].tolist()), language)[:-1], 1):
            middle, pause = int(ends[place - 1] + firsts[place]) // 2, firsts[place] - ends[place - 1]
            long_enough = middle - done_frames >= SHORTEST_PIECE or count - done_words >= WORDS_FOR_A_PIECE
            if pause >= SHORTEST_PAUSE and long_enough and len(phones) - middle >= SHORTEST_PIECE:
                yield middle - done_frames, words[done_words:count]
                done_frames, done_words = middle, count
    yield len(phones) - done_frames, words[done_words:]


def _word_ends(words: Sequence[str], phones: tuple[str, ...], language: Language) -> tuple[int, ...]:
    """How many of `phones` are behind each word; nothing if they do not spell the words."""
    parses: dict[int, tuple[int, ...]] = {0: ()}
    for word in words:
        parses = {
            start + len(sounds): (*ends, start + len(sounds))
            for start, ends in parses.items()
            for sounds in language.pronunciations[word]
            if phones[start : start + len(sounds)] == sounds
        }
    return parses.get(len(phones), ())
