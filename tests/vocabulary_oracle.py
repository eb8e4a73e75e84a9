"""The vocabulary study, written for the reader and not for speed. Events are (day, cookie, query)."""

import unicodedata
from collections import Counter, defaultdict
from datetime import date, timedelta
from fractions import Fraction

from hypothesis import strategies as st

FIRST_DAY = date(2011, 10, 4)

HARD_TOKENS = [
    *("pizza", "Pizza", "PIZZA", "nan", "null", "None", "gawker.com", "4chan", "don't", "a" * 255, "a" * 256),
    *(
        "नमस्ते",
        "क़िला",
        "தமிழ்",
        "\u0b95\u0bc6\u0bbe",
        "می\u200cخواهم",
        "\u200cx",
        "\u0301e",
        "한글",
        "\u1112\u1161\u11ab",
    ),
    *("café", "cafe\u0301", "CAFE\u0301", "İstanbul", "ΟΔΟΣ", "οδος", "Σ", "ΑΣ.Α", "ẞ", "Ⱥ" * 100, "ǅ", "\u212a", "𐐀"),
]
SPACES = [" ", " ", "  ", "\u00a0", "\u3000", "\u2000", "\x1f", "\x85", "\t", "\n"]

queries = st.lists(
    st.tuples(st.sampled_from(HARD_TOKENS) | st.text(max_size=5), st.sampled_from(SPACES)).map("".join), max_size=6
).map("".join)
days = st.integers(0, 3).map(lambda offset: FIRST_DAY + timedelta(offset))
events = st.lists(st.tuples(days, st.sampled_from([None, *"abcde", "a" * 40]), queries), max_size=40)


def is_word(token):
    def inner(character):
        return unicodedata.category(character)[0] in "LM" or character in "\u200c\u200d"

    return token[0].isalpha() and all(map(inner, token)) and len(token.encode()) <= 255


def words(query):
    return [token for token in unicodedata.normalize("NFC", query.lower()).split() if is_word(token)]


def vocabulary(log, first, last, threshold, min_cookies, words=words):
    """Word to count, in the order of a vocabulary file."""
    counts, cookies = Counter(), defaultdict(set)
    for day, cookie, query in log:
        for word in words(query) if first <= day <= last else ():
            counts[word] += 1
            cookies[word].update([cookie] if cookie else [])
    kept = [w for w in counts if counts[w] >= threshold and (min_cookies == 1 or len(cookies[w]) >= min_cookies)]
    return {word: counts[word] for word in sorted(kept, key=lambda word: (-counts[word], word))}


def misses_by_cookie(log, test_day, known, words=words):
    """For each cookie, and for None: whether each of its words was missed."""
    missed = defaultdict(list)
    for day, cookie, query in log:
        for word in words(query) if day == test_day else ():
            missed[cookie or None].append(word not in known)
    return missed


def score(log, test_day, known, target=0.01, words=words):
    missed = misses_by_cookie(log, test_day, known, words)
    rates = [Fraction(sum(flags), len(flags)) for cookie, flags in missed.items() if cookie]
    return {
        "vocabulary_size": len(known),
        "words": sum(map(len, missed.values())),
        "oov_words": sum(map(sum, missed.values())),
        "cookies": len(rates),
        "cookies_within_target": sum(rate <= Fraction(str(target)) for rate in rates),
    }


def figures(size, found):
    """The same figures, from the engine's Score."""
    names = ("words", "oov_words", "cookies", "cookies_within_target")
    return {"vocabulary_size": size, **{name: getattr(found, name) for name in names}}


def write_tsv(path, log):
    rows = "".join(f"{cookie or ''}\t{day}T12:00:00Z\t{query}\n" for day, cookie, query in log)
    path.write_text("cookie\ttimestamp\tquery\n" + rows, "utf-8")
    return path


def small_log():
    """Three days on which ten cookies type common words, and a few type rare ones."""
    common = ["pizza san francisco", "Baby food", "café near me", "weather, today", 'the "best" pizza; ever']
    return [
        (FIRST_DAY + timedelta(day), f"user{cookie}", query)
        for day in range(3)
        for cookie in range(10)
        for query in [*common[: 2 + cookie % 4 + 1], "rare" + "xyz"[day] * cookie]
    ]
