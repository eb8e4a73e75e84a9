"""Real speech: AN4's test part, with a bundle whose log is the training transcripts.

python -m benchmarks.bundle_an4 AN4_FOLDER
"""

import shutil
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
shutil.rmtree(WORK / "bundle-an4", ignore_errors=True)
voxfit.build(log, out=WORK / "bundle-an4")
heard = hear([each.audio for each in test], WORK / "bundle-an4")
print(f"{voxfit.wer([' '.join(each.words) for each in test], heard).wer:.1%} WER")
