"""Kaldi's formats, against files that Kaldi itself writes and reads."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.likelihood import log_densities
from voxfit_tools.frames.inputs import read_frames
from voxfit_tools.frames.kaldi.model import read_model
from voxfit_tools.frames.kaldi.stream import encode, open_kaldi
from voxfit_tools.frames.npz import load_model

TOPOLOGY = """<Topology>
<TopologyEntry> <ForPhones> 1 </ForPhones>
<State> 0 <PdfClass> 0 <Transition> 0 0.5 <Transition> 1 0.25 <Transition> 2 0.25 </State>
<State> 1 <PdfClass> 1 <Transition> 2 0.25 <Transition> 1 0.75 </State> <State> 2 </State> </TopologyEntry>
<TopologyEntry> <ForPhones> 2 4 </ForPhones>
<State> 0 %s <Transition> 0 0.75 <Transition> 1 0.25 </State> <State> 1 </State> </TopologyEntry>
</Topology>"""
PLAIN, CHAIN = "<PdfClass> 0", "<ForwardPdfClass> 0 <SelfLoopPdfClass> 1"
LOOP_AND_EXIT_OF_PDF = np.array([[1, 2], [5, 4], [6, 7]])


def write_features(path, utterances):
    Path(path).write_bytes(b"".join(key.encode() + b" \0B" + encode(rows, True) for key, rows in utterances.items()))


def write_labels(path, utterances):
    Path(path).write_text("".join(f"{key} {' '.join(map(str, labels))}\n" for key, labels in utterances.items()))


def read_matrices(path):
    with open_kaldi(Path(path)) as stream:
        return np.concatenate([stream.floats() for _ in stream.utterances()])


@pytest.fixture
def utterances(arrays, tmp_path, monkeypatch):
    """The frames by utterance, also written as feats.ark and pdfs.txt."""
    monkeypatch.chdir(tmp_path)
    frames = dict(zip(arrays["utterance_ids"], np.split(arrays["frames"], 30), strict=True))
    write_features("feats.ark", frames)
    write_labels("pdfs.txt", dict(zip(frames, np.split(arrays["senones"], 30), strict=True)))
    return frames


@pytest.fixture
def system(kaldi, utterances, arrays):
    """final.mdl, and the labels as transition ids in ali.1.gz and ali.2.gz."""
    Path("topo").write_text(TOPOLOGY % PLAIN)
    kaldi("gmm-init-mono topo 6 final.mdl tree")
    ids = LOOP_AND_EXIT_OF_PDF[arrays["senones"], (np.arange(1800) % 20 == 19).astype(int)].reshape(30, 60)
    for job in (1, 2):
        write_labels("ali.txt", dict(list(zip(utterances, ids, strict=True))[job - 1 :: 2]))
        kaldi(f"copy-int-vector ark:ali.txt ark:ali{job}.ark")
        Path(f"ali.{job}.gz").write_bytes(gzip.compress(Path(f"ali{job}.ark").read_bytes()))


@pytest.mark.parametrize("method", [None, 2, 3, 5])
def test_features_are_read_as_kaldi_reads_them(kaldi, utterances, method):
    compress = f"--compress=true --compression-method={method}" if method else ""
    kaldi(f"copy-feats {compress} ark:feats.ark ark,scp:copy.ark,copy.scp")
    kaldi("copy-feats ark:copy.ark ark,t:text.ark")
    kaldi("copy-feats ark:copy.ark ark:plain.ark")
    Path("zipped.ark.gz").write_bytes(gzip.compress(Path("copy.ark").read_bytes()))
    for name in ("copy.ark", "copy.scp", "text.ark", "zipped.ark.gz"):
        np.testing.assert_allclose(read_frames([name], ["pdfs.txt"]).frames, read_matrices("plain.ark"), atol=2e-5)


def test_ranges_in_a_list_are_kaldis(kaldi, utterances):
    Path("part.scp").write_text("\ufeffa feats.ark:4[3:5,1:2]\r\n\r\nb\tfeats.ark:4[,4:5]\r\n", encoding="utf-8")
    Path("clean.scp").write_text("a feats.ark:4[3:5,1:2]\nb feats.ark:4[:,4:5]\n")
    write_labels("part.txt", {"a": [0] * 3, "b": [0] * 60})
    kaldi("copy-feats scp:clean.scp ark:part.ark")
    assert np.array_equal(read_frames(["part.scp"], ["part.txt"]).frames, read_matrices("part.ark"))


@pytest.mark.parametrize("binary", ["true", "false"])
@pytest.mark.parametrize("state", [PLAIN, CHAIN])
def test_transition_ids_map_to_kaldis_pdfs(kaldi, state, binary):
    Path("topo").write_text(TOPOLOGY % state)
    kaldi(f"gmm-init-mono --binary={binary} topo 6 final.mdl tree")
    write_labels("all.txt", {"u": range(1, 10)})
    expected = kaldi("ali-to-pdf final.mdl ark:all.txt ark,t:-").split()[1:]
    assert read_model(Path("final.mdl")).pdfs[1:].tolist() == [*map(int, expected)]


def test_the_kind_of_label_is_told_from_the_labels(system, arrays):
    for labels in (["ali.1.gz", "ali.2.gz"], ["ali.*.gz"], ["."], ["ali1.ark", "ali2.ark"], ["pdfs.txt"]):
        assert np.array_equal(read_frames(["feats.ark"], labels, "final.mdl").senones, arrays["senones"])
    for labels in (["ali.*.gz"], ["ali?.ark"]):
        with pytest.raises(VoxfitError, match=r"Add `base` final\.mdl"):
            read_frames(["feats.ark"], labels)
    write_labels("wide.txt", {"u00": [99] * 60})
    with pytest.raises(VoxfitError, match=r"wide\.txt, utterance u00: .* run from 1 to 9"):
        read_frames(["feats.ark"], ["wide.txt"], "final.mdl")


@pytest.mark.parametrize("binary", ["true", "false"])
def test_kaldi_loads_the_export_and_computes_our_likelihoods(voxfit, kaldi, system, arrays, archive, binary):
    kaldi(f"gmm-copy --binary={binary} final.mdl base.mdl")
    options = ["--labels", "ali.1.gz", "ali.2.gz", "--base", "base.mdl", "--json"]
    trained = voxfit("gmm", "train", "feats.ark", "--out", "model.npz", *options).json
    assert (trained["senones"], trained["gaussians"]) == (4, 7)
    assert (
        voxfit("gmm", "train", archive, "--out", "seen.npz", "--json").json["log_likelihood"]
        == trained["log_likelihood"]
    )
    assert (
        voxfit("gmm", "export", "seen.npz", "--format", "kaldi", "--base", "base.mdl", "--out", "new.mdl").status == 0
    )

    assert "number of gaussians 7" in kaldi("gmm-info new.mdl")
    kaldi("gmm-compute-likes new.mdl ark:feats.ark ark:likes.ark")
    ours = [log_densities(mixture, arrays["frames"]) for mixture in load_model("model.npz").mixtures().values()]
    np.testing.assert_allclose(read_matrices("likes.ark").T, ours, rtol=1e-4)

    compared = voxfit("gmm", "compare", "feats.ark", "--test", "feats.ark", "--criteria", "bic", *options).json
    assert compared["results"][0]["test_log_likelihood"] == trained["log_likelihood"]
    assert (
        voxfit("gmm", "export", "seen.npz", "--format", "kaldi", "--base", "base.mdl", "--out", "base.mdl").status == 2
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[1:], r"59 frames, but 60 labels in pdfs\.txt"),
        (lambda rows: rows[:, 1:], "5 dimensions"),
        (lambda rows: rows * np.nan, "frame 0 holds NaN"),
    ],
)
def test_a_bad_utterance_is_named(utterances, change, message):
    write_features("feats.ark", utterances | {"u07": change(utterances["u07"])})
    with pytest.raises(VoxfitError, match=rf"feats\.ark, utterance u07: .*{message}"):
        read_frames(["feats.ark"], ["pdfs.txt"])


def test_a_cut_or_repeated_archive_is_refused(utterances):
    with pytest.raises(VoxfitError, match="utterance u00: it occurs twice"):
        read_frames(["feats.ark", "feats.ark"], ["pdfs.txt"])
    Path("feats.ark").write_bytes(Path("feats.ark").read_bytes()[:-9])
    with pytest.raises(VoxfitError, match=r"feats\.ark, utterance u29: the file is cut short"):
        read_frames(["feats.ark"], ["pdfs.txt"])
    Path("feats.ark").write_bytes(b"u00 \0BFM " + encode(2**30, True) * 2)
    with pytest.raises(VoxfitError, match="limit is 2 GiB"):
        read_frames(["feats.ark"], ["pdfs.txt"])


def test_a_few_unaligned_utterances_are_skipped_aloud(voxfit, utterances):
    lines = Path("pdfs.txt").read_text().splitlines(keepends=True)
    for missing, status in ((2, 0), (9, 1)):
        Path("pdfs.txt").write_text("".join(lines[missing:]))
        outcome = voxfit("gmm", "train", "feats.ark", "--labels", "pdfs.txt", "--out", "model.npz")
        assert outcome.status == status
        assert f"feats.ark, utterance u00: it has no alignment ({missing} of 30" in outcome.err


def test_nothing_is_run_or_unpickled(utterances):
    for line in ("u00 touch ran |", "u00 | touch ran"):
        Path("feats.scp").write_text(line)
        with pytest.raises(VoxfitError, match="line 1, utterance u00: it names a command"):
            read_frames(["feats.scp"], ["pdfs.txt"])
    assert not Path("ran").exists()
    Path("feats.ark").write_bytes(b"u00 PKL" + pickle.dumps(utterances["u00"]))
    with pytest.raises(VoxfitError, match=r"utterance u00: .*pickles"):
        read_frames(["feats.ark"], ["pdfs.txt"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name",
    ["feats.ark", "copy.ark", "text.ark", "copy.scp", "ali1.ark", "ali.1.gz", "ali.txt", "final.mdl", "text.mdl"],
)
def test_damage_gives_our_own_error(kaldi, system, utterances, fuzz, name):
    write_features("feats.ark", {key: utterances[key] for key in ("u00", "u01", "u02", "u03")})
    kaldi("copy-feats --compress=true ark:feats.ark ark,scp:copy.ark,copy.scp")
    kaldi("copy-feats ark:feats.ark ark,t:text.ark")
    kaldi("gmm-copy --binary=false final.mdl text.mdl")
    labels = name if name.startswith("ali") else "ali1.ark"
    model = name if name.endswith(".mdl") else "final.mdl"
    features = "feats.ark" if name in (labels, model) else name
    fuzz(Path(name), lambda: read_frames([features], [labels], model, max_unaligned=1))
