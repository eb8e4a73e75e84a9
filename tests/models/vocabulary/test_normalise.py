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


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("gawker.com", "gawker dot com"),
        ("4chan Status", "four chan status"),
        ("don't DON’T 'quoted' rock'n'roll", "don't don't quoted rock'n'roll"),
        ("https://www.cmu.edu/speech", "www dot cmu dot edu slash speech"),
        ("+md -foods x-ray (really?) end.", "md foods x ray really end"),
        ("u.s.a. at&t c++ c#", "u s a at and t c plus plus c sharp"),
        ("125 2011 1984 3000", "one hundred twenty five twenty eleven nineteen eighty four three thousand"),
        ("007 90210", "zero zero seven nine zero two one zero"),
        ("1,250,000 3.14 50%", "one million two hundred fifty thousand three point one four fifty percent"),
        ("$1 $4.99 21st 1990s 80's", "one dollar four dollars ninety nine twenty first nineteen nineties eighties"),
        ("10.0.0.1", "ten dot zero dot zero dot one"),
        ('"नमस्ते", café! m²', "नमस्ते café m"),
        ("9" * 300, ""),
    ],
)
def test_spoken_words(typed, said):
    assert words_of(typed, "spoken") == said.split()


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
    assert tokens.texts.strings() == ["red", "shoes"]
