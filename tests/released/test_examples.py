"""Programs that follow the 0.1.0 manual keep working. The Kafka example runs with the tests that have a broker."""

from pathlib import Path

import numpy as np

from tests.tools.recognition.toy_corpus import make_corpus, make_model

HERE = Path(__file__).parent


def test_vocabulary(run_examples, voxfit):
    assert voxfit("demo", "--out", "demo").status == 0
    names = run_examples(HERE / "vocabulary.md")
    assert len(names["findings"].results) == 10 and names["answers"][0].goal == "overall"
    assert Path(names["document"]["results"][1]["vocabulary_file"]).read_text("utf-8").split() == names["words"]
    assert names["missing"]


def test_mixtures(run_examples):
    random = np.random.default_rng(0)
    for name in ("train.npz", "test.npz"):
        frames = random.normal(size=(1200, 3)) + 9 * (np.arange(1200) % 4 == 1)[:, None]
        np.savez(name, frames=frames, senones=np.arange(1200) % 2)
    names = run_examples(HERE / "mixtures.md")
    assert names["small"].components.tolist() == [1, 2] and names["scores"].shape == (100, 2)
    assert names["mixture"].n_components_ == 1 and Path("small.npz").exists()


def test_speech(run_examples):
    make_model(Path("my-model"), Path("corpus"), make_corpus(Path("corpus")))
    names = run_examples(HERE / "recognition.md")
    assert names["found"].recommended.name in ("base", "bic") and names["decoding"].hypotheses
    refined = run_examples(HERE / "refine.md")["refined"]
    assert 0 < refined.gaussians <= 800
    refined.folder.rename("results/models/refined")
    assert run_examples(HERE / "acoustic-model.md")["decoder"].config["hmm"] == "results/models/refined"
