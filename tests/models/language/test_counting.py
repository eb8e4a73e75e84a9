from collections import Counter, defaultdict
from datetime import date, timedelta

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import language_oracle as oracle
from voxfit_models.language.misspellings import find_misspellings, respelt
from voxfit_models.language.phrases import PhraseCounts
from voxfit_models.progress import silent
from voxfit_models.vocabulary.days import Window, day_number
from voxfit_models.vocabulary.lists import WordLists
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.cleaning.options import Cleaning
from voxfit_streams.cleaning.reader import CleanReader
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.replay.phrases import read_phrases

DAYS = [date(2011, 10, 4) + timedelta(offset) for offset in range(3)]
queries = st.lists(st.sampled_from("aabbcx"), min_size=1, max_size=4)
events = st.lists(
    st.tuples(st.sampled_from(DAYS), st.sampled_from([None, *"pqrs"]), queries, st.sampled_from([1, 1, 1, 2, 300])),
    max_size=40,
)


def above_the_floor(events, order, lowest, min_cookies):
    counts, cookies = Counter(), defaultdict(lambda: defaultdict(set))
    for day, cookie, words, times in events:
        for ngram in oracle.ngrams(words, order):
            counts[ngram] += times
            cookies[ngram][day] |= {cookie} - {None}

    def passes(ngram):
        by_day = cookies[ngram].values()
        has_people = min_cookies == 1 or (len(set().union(*by_day)) >= min_cookies and max(map(len, by_day)) > 1)
        return ngram in [("<s>",), ("</s>",)] or (counts[ngram] >= lowest and has_people and "x" not in ngram)

    return {ngram: count for ngram, count in counts.items() if passes(ngram)}


@settings(max_examples=60)
@given(events, st.integers(1, 4), st.sampled_from([1, 3, 300]), st.integers(1, 3))
def test_phrases_pass_the_same_floor_as_words(events, order, lowest, min_cookies):
    events = [(DAYS[0], "p", ["a"], 1), *events]
    rows = [(day, cookie, " ".join(words), times) for day, cookie, words, times in events]
    log = pl.DataFrame(rows, ["timestamp", "cookie", "query", "n"], orient="row")
    reader = CleanReader(log, LogOptions(count_field="n"), Cleaning(max_per_cookie=10**6))
    lists, window = WordLists(blocked=frozenset("x")), Window(DAYS[0], DAYS[-1])
    daily = read_phrases(reader, Rules(min_cookies=min_cookies), lists, window, lowest, order, silent).phrases
    for last in DAYS[1:]:
        earlier, found = [event for event in events if event[0] <= last], daily.up_to(day_number(last))
        assert oracle.as_dict(found) == above_the_floor(earlier, order, lowest, min_cookies)
        assert sum(found.word_counts().values()) + found.withheld == sum(
            len(words) * times for _, _, words, times in earlier
        )


@given(st.lists(queries, min_size=1, max_size=20), st.integers(1, 4))
def test_respelling_counts_is_respelling_the_text(text, order):
    text, changes = [["a", "b"], *text], {"x": ("a", "b", "a"), "c": ("b",)}
    rewritten = [[part for word in query for part in changes.get(word, [word])] for query in text]
    assert oracle.as_dict(respelt(PhraseCounts.of_sentences(text, order), changes)) == oracle.counts(rewritten, order)


def test_only_a_rare_spelling_that_sounds_right_is_merged():
    typed = {"arkham": 200, "arkam": 50, "modern warfare": 90, "modernwarfare": 20, "coronavirus": 900}
    typed |= {"cornavrus": 20, "coronaviruses": 20, "ipad": 900, "ipod": 20, "lumia": 900, "lumix": 20, "warfair": 9}
    phrases = PhraseCounts.of_sentences([query.split() for query, n in typed.items() for _ in range(n)], 3)
    sounds = {"arkham": "arkam", "lumix": "lumikss", "warfair": "warfare"}
    said = {word: [tuple(sounds.get(word, word))] for word in phrases.words}
    assert find_misspellings(phrases, said, trusted={"warfair"}) == {
        "arkam": ("arkham",),
        "modernwarfare": ("modern", "warfare"),
        "cornavrus": ("coronavirus",),
    }
