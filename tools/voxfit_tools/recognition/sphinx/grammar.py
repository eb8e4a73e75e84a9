"""JSGF grammars. PocketSphinx parses them, in a worker, into a network of words."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pocketsphinx import FsgModel, LogMath

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.text import read_lines

MOST_STEPS = 200
"""Of one random walk through a grammar that may loop."""
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_PUBLIC_RULE = re.compile(r"\bpublic\s*(<[^>]+>)(?=\s*=)")


@dataclass(frozen=True)
class Grammar:
    """A network whose paths from `start` to `final` are the sentences."""

    start: int
    final: int
    arcs: list[tuple[int, int, float, str]]
    """From, to, probability and word, which may be empty."""

    @property
    def words(self) -> list[str]:
        return sorted({word for *_, word in self.arcs if word})

    def sentences(self, count: int) -> list[list[str]]:
        """Drawn at random, always the same. Every word is in one of them."""
        leaving, chance, drawn = defaultdict(list), random.Random(0), []
        for arc in self.arcs:
            leaving[arc[0]].append(arc)
        for _ in range(count):
            node, words = self.start, []
            for _ in range(MOST_STEPS):
                if node == self.final or not leaving[node]:
                    break
                _, node, _, word = chance.choices(leaving[node], [arc[2] + 1e-9 for arc in leaving[node]])[0]
                words += word.split()
            drawn.append(words)
        unseen = set(self.words).difference(*drawn)
        return [words for words in drawn if words] + [[word] for word in sorted(unseen)]


def is_grammar(path: Path) -> bool:
    with path.open("rb") as file:
        return b"#JSGF" in file.read(64).upper() or path.suffix.lower() in (".gram", ".jsgf")


def write_one_public_rule(path: Path, scratch: Path) -> Path:
    """A copy that accepts what any public rule does. Of several, PocketSphinx would take one by chance."""
    text = _COMMENT.sub(" ", "\n".join(read_lines(path)))
    if re.search(r"\bimport\s*<", text) or not (rules := _PUBLIC_RULE.findall(text)):
        raise VoxfitError(f"{path} must be a JSGF grammar with a public rule and no import. Put all its rules in it.")
    copy, private = scratch / "grammar.gram", _PUBLIC_RULE.sub(r"\1", text)
    copy.write_text(f"{private}\npublic <voxfit_sentence> = {' | '.join(rules)};\n", encoding="utf-8")
    return copy


def parse_grammar(copy: Path) -> Grammar:
    """A worker runs this, since PocketSphinx may exit on a bad file."""
    network = copy.with_suffix(".fsg")
    FsgModel.jsgf_read_file(str(copy), LogMath(), 1.0).writefile(str(network))
    lines = [line.split() for line in read_lines(network) if line]
    start, final = (next(int(line[1]) for line in lines if line[0] == name) for name in ("START_STATE", "FINAL_STATE"))
    arcs = [
        (int(line[1]), int(line[2]), float(line[3]), " ".join(line[4:])) for line in lines if line[0] == "TRANSITION"
    ]
    return Grammar(start, final, arcs)
