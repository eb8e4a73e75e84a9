import operator
import struct
from collections import Counter, defaultdict
from functools import cache, reduce
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import vocabulary_oracle as oracle
from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary import lexicon
from voxfit_models.vocabulary.block import Block, KeyedLexicon
from voxfit_models.vocabulary.days import day_date, day_number
from voxfit_models.vocabulary.events import Events, Texts
from voxfit_models.vocabulary.hashing import Secret, siphash_each
from voxfit_models.vocabulary.lists import WordLists
from voxfit_models.vocabulary.partials import CookieTallies, Vocabulary, WordCounts
from voxfit_models.vocabulary.ranking import RankedWords
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import summarise
from voxfit_models.vocabulary.tokens import tokenise

SECRET = Secret(b"a secret for tests")
FIRST = day_number(oracle.FIRST_DAY)
SAMPLES = Path(__file__).parent / "samples"


@cache
def shared_lexicon(rules):
    """It has read other tests' events, which must make no difference."""
    return KeyedLexicon(rules, SECRET)


def block_of(log, rules, day=FIRST):
    return Block(Events.of([event for event in log if event[0] == day_date(day)]), shared_lexicon(rules))


def merged_in_any_order(parts, merge, random):
    while len(parts) > 1:
        random.shuffle(parts)
        size = random.randint(2, len(parts))
        parts[:size] = [merge([type(part).from_bytes(part.to_bytes()) for part in parts[:size]])]
    return parts[0]


@given(
    oracle.events,
    st.integers(1, 40),
    st.integers(1, 4),
    st.sampled_from([0, 0.01, 0.25, 1 / 3, 0.5]),
    st.sampled_from(["strict", "spoken"]),
    st.randoms(),
)
def test_any_batches_merged_in_any_order_equal_the_oracle(log, size, min_cookies, target, normalizer, random):
    rules = Rules((3, 2, 1), min_cookies, target, normalizer, allow_rare_words=True)
    words = oracle.words if normalizer == "strict" else oracle.engine_words
    batches, days = [log[start : start + size] for start in range(0, len(log) + 1, size)], []
    for day in range(FIRST, FIRST + 3):
        parts = [shard for batch in batches for shard in block_of(batch, rules, day).count().split(2)]
        days.append(merged_in_any_order(parts, lambda some: WordCounts.merge(some, min_cookies), random))
        assert days[-1].to_bytes() == block_of(log, rules, day).count().to_bytes()

    by_shard = (WordCounts.vocabulary(some, min_cookies, 1) for some in zip(*(d.split(3) for d in days), strict=True))
    vocabulary = Vocabulary.from_bytes(Vocabulary.merge(by_shard).to_bytes())
    tallies = [block_of(batch, rules, FIRST + 3).score(FIRST + 3, vocabulary, rules.thresholds)[0] for batch in batches]
    shards = merged_in_any_order(tallies, lambda some: CookieTallies.merge(some, 3), random).split(2)
    spelled = Block(Events.of(log), KeyedLexicon(rules, SECRET)).spell(vocabulary)
    ranked = RankedWords.of([spelled[key] for key in vocabulary.keys.tolist()], vocabulary.strengths)
    for place, threshold in enumerate(rules.thresholds):
        known = oracle.vocabulary(log, day_date(FIRST), day_date(FIRST + 2), threshold, min_cookies, words)
        score = reduce(operator.add, (shard.scores(rules)[place] for shard in shards))
        assert ranked.at(threshold).words == list(known)
        expected = oracle.score(log, day_date(FIRST + 3), known, target, words)
        assert oracle.figures(vocabulary.size(threshold), score) == expected


@given(st.lists(st.integers(0, 40) | st.integers(0, 2**64 - 1), unique=True))
def test_keys_that_differ_only_in_their_last_bits_are_put_in_order(keys):
    vocabulary = Vocabulary.merge([Vocabulary(np.array(keys, np.uint64), np.arange(len(keys)))])
    assert vocabulary.keys.tolist() == sorted(keys) == [keys[place] for place in vocabulary.strengths]


def test_the_target_is_compared_exactly():
    [score] = summarise(np.array([[71, 29], [70, 30]]), np.ones(2, bool), Rules(target=0.29))
    assert score.cookies_within_target == 1


def test_intervals_cover_the_true_rate_although_cookies_differ():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        words = random.geometric(1 / 30, 500)
        misses = random.binomial(words, random.beta(0.5, 4.5, 500))
        [score] = summarise(np.stack([words - misses, misses], axis=1), np.ones(500, bool), Rules())
        covered += score.oov_interval[0] <= 0.1 <= score.oov_interval[1]
    assert 0.91 <= covered / 400 <= 0.98


def test_tokens_that_never_repeat_are_forgotten_and_words_are_not(monkeypatch):
    monkeypatch.setattr(lexicon, "SPARE_TOKENS", 10)
    known = lexicon.Lexicon(Rules(normalizer="strict"), SECRET)
    for start in range(0, 1000, 20):
        events = Events.of([(oracle.FIRST_DAY, "a", f"order {number}") for number in range(start, start + 20)])
        assert known.read(tokenise(events, SECRET)).numbers.tolist() == [0] * 20
    assert known._table.sizes[lexicon.ENTRIES] < 50


def test_stored_counts_hold_no_text_and_link_no_two_words():
    counts = block_of([(oracle.FIRST_DAY, "plantedcookie", "plantedword otherword")], Rules()).count()
    assert b"planted" not in counts.to_bytes()
    assert len(set(counts.marks.tolist())) == 2


def test_spelling_stops_at_the_privacy_floor():
    log = [(oracle.FIRST_DAY, f"c{i}", "common" + " rare" * (i > 0)) for i in range(15)]
    block = block_of(log, Rules(thresholds=(1,)))
    assert list(block.spell(WordCounts.vocabulary([block.count()], 5, 1)).values()) == ["common"]


def stored_partials():
    block, tomorrow = (block_of(oracle.small_log(), Rules(normalizer="strict"), day) for day in (FIRST, FIRST + 1))
    counts = block.count()
    vocabulary = WordCounts.vocabulary([counts], 5, 2)
    return [counts, vocabulary, tomorrow.score(FIRST + 1, vocabulary, (10, 2))[0]]


def test_format_1_opens_and_its_keys_still_mean_the_same():
    for partial in stored_partials():
        stored = (SAMPLES / f"{type(partial).__name__}.v1.bin").read_bytes()
        assert type(partial).from_bytes(stored).to_bytes() == partial.to_bytes()


def test_newer_and_damaged_partials_are_refused():
    for partial in stored_partials():
        stored = partial.to_bytes()
        with pytest.raises(VoxfitError, match="newer voxfit"):
            type(partial).from_bytes(stored[:4] + b"\x09" + stored[5:])
        for damaged in (b"", stored[:-1], stored + b"x", b"JUNK" + stored[4:]):
            with pytest.raises(VoxfitError, match="damaged"):
                type(partial).from_bytes(damaged)


@given(st.lists(st.tuples(*[st.integers(0, 2**64 - 1)] * 2), max_size=40))
def test_the_fast_hash_of_pairs_equals_the_plain_one(pairs):
    left, right = np.array(pairs, np.uint64).reshape(-1, 2).T.copy()
    as_bytes = Texts.of_bytes([struct.pack("<QQ", *pair) for pair in pairs])
    assert SECRET.pair_keys(left, right).tolist() == siphash_each(*as_bytes, SECRET._pair).tolist()


@given(
    st.lists(st.tuples(st.sampled_from(["", *"wxyz"]), st.lists(st.sampled_from("abc#"), max_size=5)), max_size=25),
    st.integers(2, 4),
    st.integers(1, 3),
    st.integers(1, 25),
)
def test_phrases_of_any_blocks_equal_a_plain_count(queries, order, min_cookies, size):
    """The word c is blocked, and # gives no word."""
    rules, counts, cookies = Rules(min_cookies=min_cookies, normalizer="strict"), Counter(), defaultdict(set)
    for cookie, tokens in queries:
        words = [token for token in tokens if token != "#"]
        marked = ["<s>", *words, "</s>"] if words else []
        runs = [marked[at : at + n] for n in range(2, order + 1) for at in range(len(marked) - n + 1)]
        for phrase in [*marked[:1], *marked[-1:], *("\t".join(run) for run in runs if "c" not in run)]:
            counts[phrase] += 1
            cookies[phrase] |= {cookie} - {""}
    log = [(oracle.FIRST_DAY, cookie, " ".join(tokens)) for cookie, tokens in queries]
    known = KeyedLexicon(rules, SECRET, WordLists(blocked=frozenset("c")))
    blocks = [Block(Events.of(log[at : at + size]), known).phrases(order) for at in range(0, len(log) + 1, size)]
    day = WordCounts.merge((block.count(min_cookies) for block in blocks), min_cookies)
    passing = WordCounts.vocabulary([day], min_cookies, 1)
    spelled = {key: phrase for block in blocks for key, phrase in block.spell(passing).items()}
    assert dict(zip(map(spelled.get, passing.keys.tolist()), passing.strengths.tolist(), strict=True)) == {
        phrase: count for phrase, count in counts.items() if min_cookies == 1 or len(cookies[phrase]) >= min_cookies
    }
