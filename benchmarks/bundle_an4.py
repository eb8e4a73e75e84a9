"""Real speech: AN4's test part, with a bundle whose log is the training transcripts.

python -m benchmarks.bundle_an4 AN4_FOLDER
"""

import sys
from pathlib import Path

import polars as pl

import voxfit
from benchmarks.measure import WORK
from benchmarks.spoken_queries import hear
from voxfit_tools.recognition.corpus import Corpus

train, test = map(Corpus(Path(sys.argv[1])).utterances, ("train", "test"))
queries = [" ".join(utterance.words) for utterance in train]
log = pl.DataFrame({"timestamp": "2000-01-01", "cookie": [each.speaker for each in train], "query": queries})
voxfit.build(log, out=WORK / "an4-private")
voxfit.build(log, out=WORK / "an4-public", thresholds=[1], min_cookies=1, allow_rare_words=True)
said, files = [" ".join(each.words) for each in test], [each.audio for each in test]
for name, bundle in {
    "stock PocketSphinx": None,
    "bundle": WORK / "an4-private",
    "no floor": WORK / "an4-public",
}.items():
    print(f"{name}: {voxfit.wer(said, hear(files, bundle)).wer:.1%} WER", flush=True)
