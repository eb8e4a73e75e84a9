import json
import re
import shlex
import shutil
from pathlib import Path
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import pytest
from distributed import LocalCluster
from scipy.special import logsumexp
from scipy.stats import norm

from voxfit import gmm
from voxfit_models.mixture import training
from voxfit_models.mixture.criteria import CRITERIA
from voxfit_tools.frames.npz import load_model

MANUAL = Path(__file__).parents[3] / "docs" / "reference" / "mixtures.md"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "model.npz"


def test_train_writes_the_model_that_it_describes(voxfit, arrays, archive, out):
    result = voxfit("gmm", "train", archive, "--out", out, "--json").json
    stored = dict(np.load(out, allow_pickle=False))
    assert (stored["format_version"], stored["senones"].tolist(), stored["components"].tolist()) == (
        1,
        [0, 1, 2],
        [1, 2, 3],
    )
    scores = norm.logpdf(arrays["frames"][:, None], stored["means"], np.sqrt(stored["variances"])).sum(axis=2)
    own = arrays["senones"][:, None] == np.repeat([0, 1, 2], [1, 2, 3])
    assert result == {
        "senones": 3,
        "frames": 1800,
        "criterion": "bic",
        "gaussians": 6,
        "average_components": 2.0,
        "log_likelihood": pytest.approx(logsumexp(scores, axis=1, b=own * stored["weights"]).sum(), rel=1e-12),
        "model": str(out),
    }


def test_compare_gives_what_train_gives(voxfit, archive, out, tmp_path):
    errors, folder = tmp_path / "errors.csv", tmp_path / "comparison"
    errors.write_text("senone,false_negatives,false_positives\n1,400,400\n")
    printed = voxfit("gmm", "compare", archive, "--test", archive, "--errors", errors, "--out", folder, "--json").json
    assert printed == json.loads((folder / "results.json").read_text())
    assert tuple(row["criterion"] for row in printed["results"]) == CRITERIA == get_args(gmm.Criterion)
    for row in printed["results"]:
        name = row["criterion"]
        extra = {"fixed": ["--components", 4], "mbic": ["--errors", errors]}.get(name, [])
        alone = voxfit("gmm", "train", archive, "--out", out, "--criterion", name, *extra, "--json").json
        assert alone["log_likelihood"] == pytest.approx(row["test_log_likelihood"], rel=1e-12)
        assert np.array_equal(load_model(out).means, load_model(folder / "models" / f"{name}.npz").means)
    assert load_model(folder / "models" / "mbic.npz").components[1] > 20
    assert (folder / "report.html").read_text(encoding="utf-8").count("<svg") == 2
    assert ElementTree.parse(folder / "sizes.svg").getroot().tag.endswith("svg")


def test_held_out_frames_of_unknown_senones_are_left_out_aloud(voxfit, arrays, archive, tmp_path):
    np.savez(tmp_path / "test.npz", **arrays | {"senones": arrays["senones"] + 1})
    outcome = voxfit("gmm", "compare", archive, "--test", tmp_path / "test.npz", "--criteria", "bic", "--json")
    assert outcome.json["results"][0]["test_frames"] == 1200
    assert "600 frames" in outcome.err


def test_a_dask_cluster_gives_the_same_model(voxfit, archive, out):
    command = ["gmm", "train", archive, "--out", out, "--criterion", "cv", "--json"]
    here = voxfit(*command).json
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster:
        assert voxfit(*command, "--scheduler", cluster.scheduler_address).json == here
        assert any("_fit_senone" in name for name in cluster.scheduler.task_prefixes)


@pytest.mark.parametrize(
    "options",
    [
        "--criterion fixed",
        "--criterion mbic",
        "--budget 2",
        "--jobs 0",
        "--max-components 0",
        "--seed -1",
        "--restarts 0",
    ],
)
def test_bad_options_are_bad_usage(voxfit, archive, out, options):
    outcome = voxfit("gmm", "train", archive, "--out", out, *options.split())
    assert (outcome.status, outcome.out, out.exists()) == (2, "", False)
    assert options.split()[0] in outcome.err


def test_a_bad_output_is_found_before_fitting(voxfit, archive, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "fit_paths", lambda *_: pytest.fail("it went on to fit"))
    for path, message in (
        (archive / "model.npz", "Cannot write"),
        (tmp_path, "is a folder"),
        (archive, "also an input"),
    ):
        outcome = voxfit("gmm", "train", archive, "--out", path)
        assert outcome.status and message in outcome.err


def test_a_full_disk_leaves_the_earlier_model_whole(voxfit, archive, out, monkeypatch):
    def fill_up(file, **arrays):
        file.write(b"PK")
        raise OSError(28, "No space left on device")

    assert voxfit("gmm", "train", archive, "--out", out).status == 0
    before = {path: path.read_bytes() for path in out.parent.iterdir()}
    monkeypatch.setattr(np, "savez", fill_up)
    outcome = voxfit("gmm", "train", archive, "--out", out)
    assert outcome.status == 1 and "No space left" in outcome.err
    assert {path: path.read_bytes() for path in out.parent.iterdir()} == before


def test_a_comparison_replaces_its_own_files_only_also_without_a_record(voxfit, archive, tmp_path):
    command = ["gmm", "compare", archive, "--test", archive, "--out", tmp_path / "out", "--criteria"]
    assert voxfit(*command, "aic,bic").status == 0
    next((tmp_path / "out").glob(".voxfit-*")).unlink()
    (tmp_path / "out/models/cv.npz").write_text("mine")
    assert voxfit(*command, "bic").status == 0
    assert sorted(path.name for path in (tmp_path / "out/models").iterdir()) == ["bic.npz", "cv.npz"]
    assert voxfit(*command, "aic", "bic").status == 2


def test_an_archive_that_a_list_names_is_an_input(voxfit, tmp_path):
    for name, text in {"feats.ark": "u [ 1 2 ]\n", "feats.scp": "u feats.ark:2\n", "pdfs": "u 0\n"}.items():
        (tmp_path / name).write_text(text)
    given = [tmp_path / "feats.scp", "--labels", tmp_path / "pdfs", "--out", tmp_path / "feats.ark"]
    assert "also an input" in voxfit("gmm", "train", *given).err


def test_the_manuals_examples_run(voxfit, archive, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("train.npz", "test.npz"):
        shutil.copy(archive, name)
    text = MANUAL.read_text(encoding="utf-8")
    commands = re.findall(r"^voxfit (gmm (?:train|compare) train\.npz [^#\n]*)", text, re.MULTILINE)
    assert len(commands) >= 3
    for command in commands:
        assert voxfit(*shlex.split(command)).status == 0
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    assert load_model("small.npz").gaussians == 6 and names["mixture"].n_components_ == 1


def test_an4_within_a_budget_loads_in_pocketsphinx(voxfit, shared_data, out, tmp_path):
    from pocketsphinx import Decoder

    frames, base = shared_data / "speech" / "an4_train.npz", shared_data / "speech" / "models" / "sphinxtrain_8"
    result = voxfit("gmm", "train", frames, "--out", out, "--base", base, "--budget", 812, "--json").json
    assert (result["senones"], result["gaussians"]) == (302, 812)
    exported = voxfit("gmm", "export", out, "--format", "sphinx", "--base", base, "--out", tmp_path / "hmm", "--json")
    assert exported.json["gaussians"] == 812
    assert Decoder(hmm=str(tmp_path / "hmm"), dict=None, lm=None).config["hmm"] == str(tmp_path / "hmm")
