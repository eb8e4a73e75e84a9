"""`speech refine` against SphinxTrain's plain training: CPU time, word errors and decoding time.

    python -m benchmarks.refine_sphinxtrain path/to/an4

Needs Debian's sphinxtrain and sphinxbase-utils. The model that SphinxTrain trains here is the base of `refine`.
"""

import argparse
import json
from pathlib import Path

from benchmarks.measure import VOXFIT, WORK, run
from benchmarks.peers.train_sphinxtrain import sphinxtrain


def decoded(corpus: Path, model: Path) -> str:
    command = [*VOXFIT, "speech", "decode", corpus, "--model", model, "--out", WORK / "refine/test.hyp", "--json"]
    result = json.loads(run(*command).output)
    return f"test WER {result['wer']:.2%}, decoded in {result['cpu_seconds']:.2f} CPU-s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--budgets", type=int, nargs="+", default=[1624, 812])
    arguments = parser.parse_args()
    corpus = arguments.corpus.absolute()
    peer, base = sphinxtrain(corpus, WORK / "refine/sphinxtrain")
    print(f"SphinxTrain, 8 Gaussians a senone: {peer}; {decoded(corpus, base)}", flush=True)
    for budget in arguments.budgets:
        out = WORK / f"refine/budget-{budget}"
        usage = run(*VOXFIT, "speech", "refine", corpus, "--model", base, "--budget", budget, "--out", out, "--json")
        gaussians, share = json.loads(usage.output)["gaussians"], usage.cpu_seconds / peer.cpu_seconds
        print(f"refine, {gaussians:,} Gaussians: {usage} ({share:.0%} of SphinxTrain's CPU); {decoded(corpus, out)}")


if __name__ == "__main__":
    main()
