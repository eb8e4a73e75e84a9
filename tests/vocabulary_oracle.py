"""The vocabulary study, written for the reader and not for speed. Events are (day, cookie, query)."""

import unicodedata
from collections import Counter, defaultdict
from datetime import date, timedelta
from fractions import Fraction

from hypothesis import strategies as st
from icu4py.breakers import WordBreaker

from voxfit_models.vocabulary.normalise import Normaliser
from voxfit_models.vocabulary.rules import Rules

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
    *("手机价格", "手机", "iphone4手机、", "ราคามือถือ", "東京タワー"),
    *("café", "cafe\u0301", "CAFE\u0301", "İstanbul", "ΟΔΟΣ", "οδος", "Σ", "ΑΣ.Α", "ẞ", "Ⱥ" * 100, "ǅ", "\u212a", "𐐀"),
]
SPACES = [" ", " ", "  ", "\u00a0", "\u3000", "\u2000", "\x1f", "\x85", "\t", "\n"]

queries = st.lists(
    st.tuples(st.sampled_from(HARD_TOKENS) | st.text(max_size=5), st.sampled_from(SPACES)).map("".join), max_size=6
).map("".join)
queries = queries.filter(lambda query: query.strip() not in ("NULL", "\\N"))  # which the readers take as empty
days = st.integers(0, 3).map(lambda offset: FIRST_DAY + timedelta(offset))
events = st.lists(st.tuples(days, st.sampled_from([None, *"abcde", "a" * 40]), queries), max_size=40)


def is_word(token):
    def inner(character):
        return unicodedata.category(character)[0] in "LM" or character in "\u200c\u200d"

    return token[0].isalpha() and all(map(inner, token)) and len(token.encode()) <= 255


UNSPACED = ("CJK", "IDEOGRAPHIC ITERATION", "VERTICAL IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA")
UNSPACED += ("HENTAIGANA", "THAI", "LAO", "KHMER", "MYANMAR")


def tokens(query):
    def cut(token):
        is_unspaced = any(c.isalpha() and unicodedata.name(c, "").startswith(UNSPACED) for c in token)
        return WordBreaker(token, "en") if is_unspaced else [token]

    lower = unicodedata.normalize("NFC", query.lower().replace("i\u0307", "i"))
    return [piece for token in lower.split() for piece in cut(token)]


def words(query):
    return list(filter(is_word, tokens(query)))


def engine_words(query, normalizer="spoken"):
    """What the product's own normaliser makes of a query, for tests of the steps after it."""
    return list(filter(None, Normaliser(Rules(normalizer=normalizer)).words_of(query)))


def vocabulary(log, first, last, threshold, min_cookies, words=words):
    """Word to count, in the order of a vocabulary file."""
    counts, typists = Counter(), defaultdict(set)
    for day, cookie, query in log:
        for word in words(query) if first <= day <= last else ():
            counts[word] += 1
            typists[word].update([(day, cookie)] if cookie else [])

    def passes_the_cookie_rule(word):
        cookies, on_each_day = {cookie for _, cookie in typists[word]}, Counter(day for day, _ in typists[word])
        return min_cookies == 1 or (len(cookies) >= min_cookies and max(on_each_day.values()) >= 2)

    kept = [word for word in counts if counts[word] >= threshold and passes_the_cookie_rule(word)]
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
