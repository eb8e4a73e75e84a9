import os
import random
import re
import shutil
import subprocess
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxfit
from voxfit_tools.recognition.scoring.alternatives import closest_reading
from voxfit_tools.recognition.word_errors import word_errors

WORDS = [f"w{letter}" for letter in "abcdefghijklmnopqrst"]


def generated(chance):
    """A reference with alternatives, and a reading of it with errors in a fifth of its words."""
    said, heard = [], []
    for _ in range(chance.randint(1, 15)):
        readings = [chance.sample(WORDS, 1)]
        if chance.random() < 0.15:
            readings.append(chance.sample(WORDS, chance.randint(0, 2)))
        choices = " / ".join(" ".join(reading) or "@" for reading in readings)
        said.append(f"{{ {choices} }}" if len(readings) > 1 else choices)
        for word in chance.choice(readings):
            other = chance.choice(WORDS)
            heard += chance.choices([[word], [word.upper()], [], [other], [word, other]], [6, 6, 1, 1, 1])[0]
    return " ".join(said), " ".join(heard)


def test_each_utterances_counts_equal_sclites(tmp_path):
    if not shutil.which("sctk") and os.environ.get("CI") != "true":
        pytest.skip("sclite is not installed (Debian's sctk has it)")
    chance = random.Random(0)
    pairs = [generated(chance) for _ in range(2000)]
    for side, name in enumerate(("ref", "hyp")):
        (tmp_path / name).write_text("".join(f"{pair[side]} (s-{at:04})\n" for at, pair in enumerate(pairs)))
    command = "sctk sclite -r ref trn -h hyp trn -i rm -o pralign stdout"
    printed = subprocess.run(command.split(), cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    theirs = [list(map(int, counts.split())) for counts in re.findall(r"\(#C #S #D #I\)(.*)", printed)]
    ours = voxfit.wer(tmp_path / "ref", tmp_path / "hyp").errors.counts.tolist()
    differing = [(mine, other) for mine, other in zip(ours, theirs, strict=True) if mine != other]
    assert len(differing) < 0.01 * len(pairs)
    # sclite breaks a tie between readings in its own way, and may add an error to save three substitutions.
    for mine, other in differing:
        assert (sum(mine[1:]), mine[1], -mine[0]) < (sum(other[1:]), other[1], -other[0])


@given(st.lists(st.lists(st.text("abc", max_size=3), min_size=1, max_size=3), max_size=4), st.text("abc", max_size=8))
def test_the_closest_reading_is_the_best_of_all(places, heard):
    def rank(said):
        hits, substitutions, *gaps = word_errors({"u": list(said)}, {"u": list(heard)}).counts[0].tolist()
        return substitutions + sum(gaps), substitutions, -hits

    chosen = closest_reading([list(map(list, place)) for place in places], list(heard))
    assert rank(chosen) == min(rank("".join(readings)) for readings in product(*places))
