import os
import shutil
import subprocess

import numpy as np
import pytest

from voxfit_models.errors import VoxfitError


@pytest.fixture
def arrays():
    """What an archive holds: 30 utterances, in which senone s is a mixture of s + 1 Gaussians."""
    random = np.random.default_rng(0)
    senones = np.tile(np.repeat([0, 1, 2], 20), 30)
    centres = random.normal(0, 6, (3, 3, 6))[senones, random.integers(senones + 1)]
    return {
        "frames": random.normal(centres).astype(np.float32),
        "senones": senones,
        "utterance_ids": np.array([f"u{number:02}" for number in range(30)]),
        "utterance_lengths": np.full(30, 60),
    }


@pytest.fixture
def archive(arrays, tmp_path):
    np.savez(tmp_path / "frames.npz", **arrays)
    return tmp_path / "frames.npz"


@pytest.fixture
def kaldi(tmp_path, monkeypatch):
    """Run one of Kaldi's programs in the test's folder, which becomes the working one."""
    if not shutil.which("gmm-init-mono") and os.environ.get("CI") != "true":
        pytest.skip("Kaldi's programs are not on PATH (conda-forge has them)")
    monkeypatch.chdir(tmp_path)

    def run(command):
        done = subprocess.run(command.split(), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def fuzz():
    """Damage a file in many ways. `read` must return, or raise our own error."""

    def run(path, read, rounds=250):
        whole, random, refused = path.read_bytes(), np.random.default_rng(0), 0
        for attempt in range(rounds):
            data = bytearray(whole)
            place = int(random.integers(len(data) if attempt % 2 else min(len(data), 400)))
            if attempt % 5:
                data[place : place + random.integers(3)] = (
                    random.choice([*b"\0\4\x7f\xff -9[]\n"], attempt % 3).astype("u1").tobytes()
                )
            else:
                del data[place:]
            path.write_bytes(data)
            try:
                read()
            except VoxfitError:
                refused += 1
        path.write_bytes(whole)
        assert refused > rounds / 20

    return run
