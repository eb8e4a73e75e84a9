"""The English words that a person would say for a token that is not a plain word."""

import re
from collections.abc import Iterator
from functools import lru_cache

from num2words import num2words

from voxfit_models.vocabulary.spelling import is_letter_or_mark

MAX_TOKEN_CHARACTERS = 255
"""Nobody says a longer one."""

_SYMBOLS = {"&": "and", "@": "at", "%": "percent", "=": "equals"}
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_PARTS = re.compile(
    r"""(?P<scheme>^https?://)
      | (?P<initials>(?<![\w.])(?:[a-z]\.)+[a-z](?!\.?\w))
      | (?P<letters>[^\W\d_]+)
      | (?P<ordinal>[0-9]{1,4})(?:st|nd|rd|th)\b
      | (?P<decade>(?:1[0-9]|20)?[1-9]0)'?s\b
      | (?P<number>(?P<currency>[$£€])?(?P<dotted>(?<=[0-9]\.))?
                   (?P<whole>[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)
                   (?(dotted)|(?:\.(?P<fraction>[0-9]+)(?!\.?[0-9]))?))
      | (?P<dot>(?<!\.)\.(?=\w))
      | (?P<slash>(?<=\w)/(?=\w))
      | (?P<plus>(?<=[\w+])\++$)
      | (?P<sharp>(?<=^[a-g])\#$)
      | (?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)


def speak(token: str) -> list[str]:
    """For a lower-case token: gawker.com is gawker, dot, com; 4chan is four, chan; don't stays as it is."""
    if len(token) > MAX_TOKEN_CHARACTERS:
        return []
    token = token.replace("’", "'")
    words: list[str] = []
    word_end = -2  # where the last run of letters ended
    for part in _PARTS.finditer(token):
        text, start = part.group(), part.start()
        if part.lastgroup == "letters" and text.isalpha():
            if start == word_end or (start == word_end + 1 and token[word_end] == "'"):
                words[-1] += token[word_end : part.end()]
            else:
                words.append(text)
            word_end = part.end()
        elif start == word_end and is_letter_or_mark(text[0]):
            words[-1] += text
            word_end = part.end()
        else:
            words += _say(part)
    return words


def _say(part: re.Match[str]) -> Iterator[str]:
    text = part.group()
    match part.lastgroup:
        case "letters":  # with a digit of another kind among them, as in m²
            yield from "".join(letter if letter.isalpha() else " " for letter in text).split()
        case "initials":
            yield from text.split(".")
        case "ordinal":
            yield from _number(int(part["ordinal"]), "ordinal")
        case "decade":
            *century, tens = _whole(part["decade"])
            yield from (*century, tens.removesuffix("y") + ("ies" if tens.endswith("y") else "s"))
        case "number":
            yield from _amount(part["currency"], part["whole"], part["fraction"])
        case "plus":
            yield from ["plus"] * len(text)
        case "dot" | "slash" | "sharp" as name:
            yield name
        case "other" if text in _SYMBOLS:
            yield _SYMBOLS[text]


def _amount(currency: str | None, whole: str, fraction: str | None) -> Iterator[str]:
    yield from _whole(whole, quantity=bool(currency or fraction))
    cents = fraction if currency and fraction and len(fraction) == 2 else None
    if fraction and not cents:
        yield from ("point", *_digits(fraction))
    if currency:
        yield _CURRENCIES[currency] + ("" if whole == "1" else "s")
    if cents and int(cents):
        yield from _number(int(cents), "cardinal")


def _whole(digits: str, quantity: bool = False) -> tuple[str, ...]:
    """Years in pairs, quantities as numbers, and codes (007, postcodes, telephones) digit by digit."""
    quantity = quantity or "," in digits or digits.endswith("000")
    digits = digits.replace(",", "")
    if digits.startswith("0") or len(digits) > (15 if quantity else 4):
        return _digits(digits)
    return _number(int(digits), "year" if not quantity and 1100 <= int(digits) < 2100 else "cardinal")


def _digits(digits: str) -> tuple[str, ...]:
    return tuple(_number(int(digit), "cardinal")[0] for digit in digits)


@lru_cache(maxsize=1 << 15)
def _number(value: int, form: str) -> tuple[str, ...]:
    return tuple(word for word in re.findall("[a-z]+", num2words(value, to=form)) if word != "and")
