"""`speech refine` against SphinxTrain's plain training: CPU time, word errors and decoding time.

    python -m benchmarks.refine_sphinxtrain path/to/an4

Needs Debian's sphinxtrain and sphinxbase-utils. The model that SphinxTrain trains here is the base of `refine`.
"""

import argparse
import json
import os
import shutil
import subprocess
from pathlib import Path

import soundfile

from benchmarks.measure import VOXFIT, WORK, Usage, run
from voxfit_tools.recognition.corpus import Corpus

TOOLS = Path("/usr/lib/sphinxtrain")
STAGES = [
    "000.comp_feat/slave_feat.pl",
    "20.ci_hmm/slave_convg.pl",
    "30.cd_hmm_untied/slave_convg.pl",
    "40.buildtrees/slave.treebuilder.pl",
    "45.prunetree/slave.state-tying.pl",
    "50.cd_hmm_tied/slave_convg.pl",
]


def sphinxtrain(corpus: Path, folder: Path) -> tuple[Usage, Path]:
    """Train with the default configuration. Its own `setup` is broken on Debian, so this fills the template in."""
    home = next(Path("/usr/lib").glob("*/sphinxtrain/scripts")).parent
    name = next(corpus.glob("etc/*.dic")).stem
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "etc").mkdir(parents=True)
    for file in [*corpus.glob("etc/*"), home / "etc/feat.params"]:
        shutil.copyfile(file, folder / "etc" / file.name)
    for utterance in Corpus(corpus).utterances("train") + Corpus(corpus).utterances("test"):
        wav = folder / utterance.audio.relative_to(corpus).with_suffix(".wav")
        wav.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(wav, *soundfile.read(utterance.audio, dtype="int16"))
    # This sphinx_fe removes noise and silence by default. The decoder does not, and a mismatch would cost it errors.
    tools = shutil.copytree(TOOLS, folder / "bin")
    (tools / "sphinx_fe").write_text('#!/bin/sh\nexec sphinx_fe -remove_noise no -remove_silence no "$@"\n')
    (tools / "sphinx_fe").chmod(0o755)
    settings = (home / "etc/sphinx_train.cfg").read_text()
    blanks = {"DB_NAME": name, "BASE_DIR": folder, "SPHINXTRAIN_DIR": home, "SPHINXTRAIN_BIN_DIR": tools}
    for blank, value in blanks.items():
        settings = settings.replace(f"___{blank}___", str(value))
    (folder / "etc/sphinx_train.cfg").write_text(settings)
    script = " && ".join(f"perl {home}/scripts/{stage}" for stage in STAGES)
    usage = run("sh", "-c", script, cwd=folder, env=os.environ | {"PERL_USE_UNSAFE_INC": "1"}, stderr=subprocess.STDOUT)
    return usage, folder / "model_parameters" / f"{name}.cd_cont_200"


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
