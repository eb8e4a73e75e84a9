"""How many word errors each missing word costs: the demo's spoken queries, under smaller and smaller lexicons.

python -m benchmarks.bundle_oov [QUERIES]
"""

import shutil
import sys

import numpy as np

import voxfit
from benchmarks.bundle_recognition import demo_log
from benchmarks.measure import WORK
from benchmarks.spoken_queries import hear, sample, speak
from voxfit_streams.words.word_lists import read_word_list

SIZES = (200, 300, 450, 700, 2000)

log, later = demo_log()
queries, bundle = sample(later, int((*sys.argv, 200)[1]), lambda word: True), WORK / "bundle-capped"
files, words, points = speak(queries), " ".join(queries).split(), []
for size in SIZES:
    shutil.rmtree(bundle, ignore_errors=True)
    voxfit.build(log, out=bundle, words=size)
    known = set(read_word_list(bundle))
    points.append((sum(word not in known for word in words) / len(words), voxfit.wer(queries, hear(files, bundle)).wer))
    print(f"{size} words: {points[-1][0]:.1%} OoV, {points[-1][1]:.1%} WER", flush=True)
print(f"Each missing word costs {np.polyfit(*zip(*points, strict=True), 1)[0]:.2f} errors.")
