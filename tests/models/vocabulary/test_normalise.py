import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import vocabulary_oracle as oracle
from voxfit_models.vocabulary.events import Events, Texts
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.tokens import tokenise


def words_of(query, normalizer="strict"):
    return oracle.engine_words(query, normalizer)


def test_the_papers_example():
    queries = ["gawker.com", "pizza san francisco", "baby food", "4chan status"]
    assert words_of(" ".join(queries)) == ["pizza", "san", "francisco", "baby", "food", "status"]


@given(oracle.queries | st.text())
def test_any_text_gives_the_oracles_words(query):
    assert words_of(query) == oracle.words(query)


def test_every_character_alone_and_inside_a_word():
    characters = [chr(point) for point in range(sys.maxunicode + 1) if not 0xD800 <= point < 0xE000]
    query = " ".join(f"{character} a{character}b" for character in characters[:0x20000] + characters[0x20000::97])
    words = words_of(query)
    assert words == oracle.words(query)


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("İSTANBUL I\u0307zmir", "istanbul izmir"),
        ("电脑价格", "电脑 价格"),
        ("ราคามือถือ", "ราคา มือ ถือ"),
        ("한국어단어", "한국어단어"),
    ],
)
@pytest.mark.parametrize("normalizer", ["strict", "spoken"])
def test_other_scripts(typed, words, normalizer):
    assert words_of(typed, normalizer) == words.split()


@given(oracle.queries | st.text("ab1209.,'$%+#&/sé\u0301 "))
def test_spoken_keeps_plain_words_and_says_nothing_but_words(query):
    spoken = words_of(query, "spoken")
    assert all(oracle.is_word(word.replace("'", "")) for word in spoken)
    remaining = iter(spoken)
    assert all(word in remaining for word in oracle.words(query))


def test_tokens_far_into_a_huge_buffer_keep_their_place():
    data, start = np.zeros(2**31 + 1000, np.uint8), 2**31 + 100  # pages that stay zero take no memory
    data[start : start + 9] = list(b"red shoes")
    queries = Texts(data, np.array([start]), np.array([start + 9]))
    tokens = tokenise(Events(np.zeros(1, np.int32), Texts.of(["a"]), queries), Secret())
    assert tokens.texts(np.arange(2)).strings() == ["red", "shoes"]
