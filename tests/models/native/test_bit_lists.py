import os
import subprocess
import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voxfit_models.native.bit_lists import SPARE_PLACES, list_bits


@given(st.sets(st.integers(0, 63), max_size=64), st.integers(0, 2**30), st.integers(0, 5))
def test_the_set_bits_are_listed_within_the_spare_places(bits, first, to):
    places = np.full(200, -1, np.int32)
    end = list_bits(np.uint64(sum(1 << bit for bit in bits)), first, places, np.uint64(to))
    assert places[:end].tolist() == [-1] * to + [first + bit for bit in sorted(bits)]
    assert (places[end + SPARE_PLACES :] == -1).all()


def test_a_processor_that_cannot_compress_vectors_lists_the_same(tmp_path):
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    test = f"{__file__}::{test_the_set_bits_are_listed_within_the_spare_places.__name__}"
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", test], env=plain, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
