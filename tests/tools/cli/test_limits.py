"""Each stated limit refuses in a process whose memory and CPU time are capped, and a full disk loses nothing."""

import gzip
import io
import os
import re
import resource
import signal
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from tests import vocabulary_oracle as oracle


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    rows = oracle.write_tsv(folder / "log.tsv", oracle.small_log()).read_bytes()
    (folder / "endless.gz").write_bytes(gzip.compress(rows) + gzip.compress(b"x" * (1 << 24)) * 400)
    (folder / "deep.jsonl").write_text('{"cookie": "a", "ts": 1317731400, "q": "x"}\n{"a":' + "[" * 900_000)
    (folder / "long.txt").write_text("word " * 200_000)
    random = np.random.default_rng(0)
    np.savez(folder / "frames.npz", frames=random.normal(size=(4000, 13)), senones=np.arange(4000) % 40)
    np.savez(folder / "wide.npz", frames=np.zeros((2, 5000)), senones=[0, 1])
    np.savez(folder / "senones.npz", frames=np.zeros((2, 2)), senones=[0, 2**40])
    np.savez(folder / "boast.npz", senones=[0])
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (2**31, 39)})
    with zipfile.ZipFile(folder / "boast.npz", "a") as archive:
        archive.writestr("frames.npy", header.getvalue())
    (folder / "boast.ark").write_bytes(b"u \0BFM " + struct.pack("<bibi", 4, 2**30, 4, 39))
    (folder / "labels.txt").write_text("u 0 1\n")
    return folder


def capped(command, folder, file_bytes=resource.RLIM_INFINITY):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)

    program = [sys.executable, "-m", "voxfit", *command.split()]
    return subprocess.run(program, cwd=folder, preexec_fn=cap, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("replay endless.gz", "longer than 256 MiB"),
        ("replay deep.jsonl", "line 2: 1 row is malformed"),
        ("replay log.tsv --test 2011-10-05..9999-01-01", "at most 3,660 days"),
        ("replay log.tsv --min-cookies 1000000", "1 to 250"),
        ("check long.txt log.tsv", "line 1 is too long"),
        ("gmm train frames.npz --out m.npz --max-components 100000", "1,?024"),
        ("gmm train wide.npz --out m.npz", "4,?096"),
        ("gmm train senones.npz --out m.npz", "senone"),
        ("gmm train boast.npz --out m.npz", "boast.npz"),
        ("gmm train boast.ark --labels labels.txt --out m.npz", "boast.ark"),
        ("wer long.txt long.txt", "100,000"),
    ],
)
def test_a_limit_refuses_clearly(inputs, command, message):
    done = capped(command, inputs)
    assert done.returncode in (1, 2) and re.search(message, done.stderr), done.stderr
    assert "Traceback" not in done.stderr and "out of memory" not in done.stderr


@pytest.mark.parametrize(
    ("command", "other_way"),
    [
        ("replay log.tsv --out {}", "--min-cookies 1"),
        ("gmm train frames.npz --out {}/m.npz", "--criterion none"),
        ("gmm compare frames.npz --test frames.npz --criteria bic --out {}", "--seed 1 --smoothing 5"),
    ],
)
def test_a_full_disk_leaves_earlier_output_whole(inputs, command, other_way, tmp_path):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    assert capped(command.format(tmp_path), inputs).returncode == 0
    before = contents()
    done = capped(f"{command.format(tmp_path)} {other_way}", inputs, file_bytes=4000)
    assert done.returncode == 1 and "Free some space" in done.stderr and "Traceback" not in done.stderr
    assert contents() == before


def test_a_reader_that_stops_early_gets_no_complaint(tmp_path):
    (tmp_path / "words").write_text("one two\n")
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "voxfit", "wer", tmp_path / "words", tmp_path / "words", "--json"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, env=os.environ | {"PYTHONUNBUFFERED": ""})
    os.close(writing)
    assert done.returncode == 1 and all(line.startswith(b"Compiling") for line in done.stderr.splitlines())
