import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import Secret, siphash_each
from voxfit_models.vocabulary.index import KeyIndex


@pytest.mark.skipif(sys.hash_info.algorithm != "siphash13", reason="this Python does not hash with SipHash-1-3")
def test_siphash_equals_pythons_own():
    program = "print(*(hash(bytes(range(size))) % 2**64 for size in range(1, 70)))"
    expected = subprocess.check_output([sys.executable, "-c", program], env={"PYTHONHASHSEED": "0"}).split()
    texts = Texts.of_bytes([bytes(range(size)) for size in range(1, 70)])
    assert siphash_each(*texts, np.zeros(2, np.uint64)).tolist() == list(map(int, expected))


def test_keys_follow_the_secret():
    word = Texts.of(["pizza"])
    assert Secret(b"one").word_keys(word) == Secret(b"one").word_keys(word)
    assert len({int(secret.word_keys(word)[0]) for secret in (Secret(b"one"), Secret(b"two"), Secret(), Secret())}) == 4


def test_quick_hashes_tell_similar_strings_apart():
    strings = {f"{'x' * (n % 40)}{n}" for n in range(200_000)} | {"\0" * n for n in range(1, 50)}
    assert len(set(Secret(b"s").quick_hashes(Texts.of(list(strings))).tolist())) == len(strings)


@given(st.lists(st.lists(st.integers(0, 2**64 - 1) | st.integers(0, 5).map(lambda n: n << 40))), st.integers(0, 5000))
def test_the_index_numbers_keys_as_a_dict_would(batches, filler):
    index, expected = KeyIndex(), {}
    for keys in [*batches, list(range(filler)), *batches]:
        new = [key for key in dict.fromkeys(keys) if key not in expected]
        numbers, firsts = index.add(np.array(keys, np.uint64))
        assert numbers.tolist() == [expected.setdefault(key, len(expected)) for key in keys]
        assert [keys[place] for place in firsts] == new
    assert index.keys.tolist() == list(expected)
