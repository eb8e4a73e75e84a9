"""A dictionary as the files that Kaldi's binaries need. Phones have four word positions, and silence is 1."""

from collections import Counter
from math import log
from pathlib import Path

POSITIONS = "BIES"
PAUSE_COST = log(2)
"""A pause between two words is as likely as none."""
SPEECH_ARCS = [{state: 0.75, state + 1: 0.25} for state in range(3)]
SILENCE_ARCS = [dict.fromkeys(range(4), 0.25), *[dict.fromkeys(range(1, 5), 0.25)] * 3, {4: 0.75, 5: 0.25}]


def write_language(dictionary: dict[str, list[tuple[str, ...]]]) -> dict[str, int]:
    """Write to the current folder, and return each word's number."""
    bases = sorted({phone for sounds in dictionary.values() for sound in sounds for phone in sound})
    phones = {
        (base, place): 2 + 4 * at + POSITIONS.index(place) for at, base in enumerate(bases) for place in POSITIONS
    }
    words = {word: number for number, word in enumerate(["<eps>", *dictionary, "#0", "<s>", "</s>"])}
    sets = [[1], *([phones[base, place] for place in POSITIONS] for base in bases)]
    _write("words", words.items())
    _write("sets", sets)
    _write("roots", (["shared", "split", *own] for own in sets))
    _write("positions", ([phones[base, place] for base in bases] for place in POSITIONS))
    _write("topo", [["<Topology>"], _hmm(phones.values(), SPEECH_ARCS), _hmm([1], SILENCE_ARCS), ["</Topology>"]])

    entries = [
        (words[word], [phones[pair] for pair in zip(sound, _positions(len(sound)), strict=True)])
        for word, sounds in dictionary.items()
        for sound in sounds
    ]
    # A mark of its own after each homophone lets the graph be made deterministic.
    first_mark, seen, marked = len(phones) + 2, Counter(), []
    for word, sound in entries:
        seen[tuple(sound)] += 1
        marked.append((word, [*sound, first_mark + seen[tuple(sound)]]))
    _write("L.txt", _lexicon(entries))
    _write("L_disambig.txt", [*_lexicon(marked), [1, 1, first_mark, words["#0"]]])
    _write("disambig", ([first_mark + number] for number in range(max(seen.values()) + 1)))
    return words


def _positions(phones: int) -> str:
    return "S" if phones == 1 else "B" + "I" * (phones - 2) + "E"


def _lexicon(entries: list[tuple[int, list[int]]]) -> list[list[object]]:
    """State 0 starts, 1 lies between words, and 2 leads there through a pause."""
    arcs, states = [[0, 1, 0, 0, PAUSE_COST], [0, 2, 0, 0, PAUSE_COST], [2, 1, 1, 0], [1]], 3
    for word, sound in entries:
        source, output = 1, word
        for phone in sound[:-1]:
            arcs.append([source, states, phone, output])
            source, output, states = states, 0, states + 1
        arcs += [[source, target, sound[-1], output, PAUSE_COST] for target in (1, 2)]
    return arcs


def _hmm(phones, states: list[dict[int, float]]) -> list[object]:
    entry = ["<TopologyEntry>", "<ForPhones>", *phones, "</ForPhones>"]
    for state, arcs in enumerate(states):
        entry += [
            f"<State> {state} <PdfClass> {state}",
            *(f"<Transition> {to} {p}" for to, p in arcs.items()),
            "</State>",
        ]
    return [*entry, f"<State> {len(states)} </State> </TopologyEntry>"]


def _write(name: str, lines) -> None:
    Path(name).write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
