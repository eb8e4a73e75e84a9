import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

from voxfit_models.errors import VoxfitError
from voxfit_tools.frames.npz import load_archive, load_model

SAMPLES = Path(__file__).parent / "samples"


def test_stored_samples_of_version_1_open():
    model, archive = load_model(SAMPLES / "model_v1.npz"), load_archive(SAMPLES / "archive_v1.npz")
    assert [part.tolist() for part in model.mixture(3)] == [[0.25, 0.75], [[2, 3], [4, 5]], [[2, 2], [0.5, 0.5]]]
    assert archive.frames.tolist() == [[0, 1], [2, 3], [4, 5]]
    assert (archive.senones.tolist(), archive.utterance_ids.tolist()) == ([0, 3, 3], ["a", "b"])


def test_archives_of_any_layout_join(arrays, tmp_path):
    frames = arrays["frames"].round()
    layouts = [np.asfortranarray(frames), frames.astype(">f4"), frames.astype("f2"), frames.astype("i2")]
    for number, layout in enumerate(layouts):
        np.savez_compressed(tmp_path / f"{number}.npz", **arrays | {"frames": layout})
    joined = load_archive(*sorted(tmp_path.glob("*.npz")))
    assert np.array_equal(joined.frames, np.tile(frames, (4, 1)))
    assert len(joined.utterance_ids) == 120
    np.savez(tmp_path / "narrow.npz", **arrays | {"frames": frames[:, :5]})
    with pytest.raises(VoxfitError, match=r"narrow\.npz has 5 dimensions, but .*0\.npz has 6"):
        load_archive(tmp_path / "0.npz", tmp_path / "narrow.npz")


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e30])
def test_a_bad_value_names_its_file_and_utterance(arrays, archive, value):
    arrays["frames"][125, 4] = value
    np.savez(archive, **arrays)
    with pytest.raises(VoxfitError, match=r"frames\.npz: frame 5 of utterance u02 holds .* in dimension 4"):
        load_archive(archive)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"senones": np.zeros(7, int)}, "1,800 frames need an integer label each"),
        ({"senones": np.full(1800, 0.5)}, "integer label"),
        ({"senones": np.full(1800, -1)}, "utterance u00 has senone -1"),
        ({"senones": np.full(1800, 2**40)}, "senones run from 0 to"),
        ({"frames": np.zeros(1800)}, "N x D"),
        ({"frames": np.zeros((1, 5000))}, "limits"),
        ({"utterance_lengths": np.full(30, 59)}, "add up"),
        ({"utterance_ids": np.array(["a"])}, "1 'utterance_ids'"),
        ({"utterance_ids": np.array(["a"] * 30, object)}, "pickled"),
        ({"format_version": 2}, "Upgrade voxfit"),
    ],
)
def test_an_archive_that_does_not_add_up_is_refused(arrays, archive, change, message):
    np.savez(archive, **arrays | change)
    with pytest.raises(VoxfitError, match=rf"frames\.npz.*{message}"):
        load_archive(archive)


def test_other_files_are_refused(archive, arrays):
    for content in (archive.read_bytes()[:5000], pickle.dumps(arrays), b""):
        archive.write_bytes(content)
        with pytest.raises(VoxfitError, match=r"frames\.npz is cut short, or is not an \.npz"):
            load_archive(archive)
    with pytest.raises(VoxfitError, match="no 'frames'"):
        load_archive(SAMPLES / "model_v1.npz")


def test_a_claimed_size_is_checked_before_it_is_allocated(archive):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (10**12, 39)})
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("frames.npy", header.getvalue())
    with pytest.raises(VoxfitError, match="cut short"):
        load_archive(archive)


@pytest.mark.parametrize(
    "change",
    [
        {"format_version": 2},
        {"components": [1, 1]},
        {"senones": [3, 0]},
        {"weights": [1, 1, 1]},
        {"variances": np.zeros((3, 2))},
    ],
)
def test_a_model_that_does_not_add_up_is_refused(tmp_path, change):
    np.savez(tmp_path / "model.npz", **dict(np.load(SAMPLES / "model_v1.npz")) | change)
    with pytest.raises(VoxfitError, match=r"model\.npz"):
        load_model(tmp_path / "model.npz")


@pytest.mark.parametrize(("name", "load"), [("model_v1.npz", load_model), ("archive_v1.npz", load_archive)])
def test_damage_gives_our_own_error(tmp_path, fuzz, name, load):
    (tmp_path / name).write_bytes((SAMPLES / name).read_bytes())
    fuzz(tmp_path / name, lambda: load(tmp_path / name), rounds=1000)
