"""A copy of the packages stands in for an install that is upgraded over a cache that stays."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import voxfit_models

KERNEL = """
from voxfit_models.constant import PLACE
from voxfit_models.native.compiled import kernel

@kernel
def pick(numbers):
    return numbers[PLACE]
"""
PROGRAM = """
import numpy as np
from voxfit_models.sample_kernel import pick
try:
    print(pick(np.arange(10, 20)[:3]), "loaded" if pick.stats.cache_hits else "compiled")
except IndexError:
    print("out of bounds")
"""


@pytest.fixture
def install(tmp_path):
    package = tmp_path / "voxfit_models"
    shutil.copytree(Path(voxfit_models.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "sample_kernel.py").write_text(KERNEL)
    (package / "constant.py").write_text("PLACE = 1")
    return package


def run(install, bounds="0", program=PROGRAM):
    settings = {"NUMBA_CACHE_DIR": str(install.parent / "cache"), "NUMBA_BOUNDSCHECK": bounds}
    done = subprocess.run(
        [sys.executable, "-B", "-c", program], cwd=install.parent, env=settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_change_in_another_file_or_of_the_bounds_flag_compiles_again(install):
    assert [run(install), run(install)] == ["11 compiled", "11 loaded"]
    (install / "constant.py").write_text("PLACE = 5")
    assert run(install) == "15 compiled"
    assert run(install, bounds="1") == "out of bounds"
    assert run(install) == "15 loaded"


def test_a_damaged_file_is_a_miss_and_is_mended(install):
    run(install)
    [file] = (install.parent / "cache").rglob("*.nbc")
    whole = file.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:]):
        file.write_bytes(damaged)
        assert run(install) == "11 compiled"
    assert run(install) == "11 loaded"


def test_a_kernel_that_was_loaded_can_be_compiled_into_another(install):
    run(install)
    caller = (
        "from voxfit_models.native.compiled import numba\nprint(numba.njit(lambda row: 2 * pick(row))(np.arange(9)))"
    )
    assert run(install, program=PROGRAM + caller) == "11 loaded\n2"
