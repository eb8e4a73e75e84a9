"""Debian's SphinxTrain at its defaults: 200 senones of 8 Gaussians. Needs sphinxtrain and sphinxbase-utils."""

import os
import shutil
import subprocess
from pathlib import Path

import soundfile

from benchmarks.measure import Usage, run
from voxfit_tools.recognition.corpora.audio import read_samples
from voxfit_tools.recognition.corpora.dictionary import write_dictionary
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.sphinx_model import read_model
from voxfit_tools.recognition.train.folder import NOISE_DICTIONARY

RATE = 16000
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
    if not shutil.which("sphinx_fe"):
        raise SystemExit("Install sphinxbase-utils. Without it, SphinxTrain waits for its features forever.")
    home = next(Path("/usr/lib").glob("*/sphinxtrain/scripts")).parent
    name = "corpus"
    shutil.rmtree(folder, ignore_errors=True)
    _lay_out(Corpus(corpus), folder / "etc" / name, folder / "wav")
    shutil.copyfile(home / "etc/feat.params", folder / "etc/feat.params")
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


def _lay_out(corpus: Corpus, stem: Path, audio: Path) -> None:
    """Any corpus in SphinxTrain's layout, with WAV files. This is not counted in its time."""
    stem.parent.mkdir(parents=True)
    audio.mkdir()
    dictionary = corpus.dictionary(read_model())
    phones = sorted({"SIL", *(phone for sounds in dictionary.values() for sound in sounds for phone in sound)})
    write_dictionary(stem.with_suffix(".dic"), dictionary)
    stem.with_suffix(".phone").write_text("".join(f"{phone}\n" for phone in phones))
    stem.with_suffix(".filler").write_text(NOISE_DICTIONARY)
    utterances = corpus.utterances("train")
    for each in utterances:
        soundfile.write(audio / f"{each.id}.wav", read_samples(each, RATE), RATE)
    Path(f"{stem}_train.fileids").write_text("".join(f"{each.id}\n" for each in utterances))
    Path(f"{stem}_train.transcription").write_text(
        "".join(f"<s> {' '.join(each.words)} </s> ({each.id})\n" for each in utterances)
    )
    for suffix in ("fileids", "transcription"):
        Path(f"{stem}_test.{suffix}").touch()
