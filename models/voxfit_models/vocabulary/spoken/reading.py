"""Reading a token aloud, part by part. Each kind of part has a pattern, and a method of the same name."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from voxfit_models.vocabulary.spoken.characters import SYMBOLS, simplified
from voxfit_models.vocabulary.spoken.languages import has_decimal_point, language_code, symbol_names
from voxfit_models.vocabulary.spoken.numbers import Numbers
from voxfit_models.vocabulary.spoken.units import MULTIPLIERS, UNITS, singular

MAX_TOKEN_CHARACTERS = 255
"""Nobody says a longer one."""
MAX_INCHES = 120
"""After a larger number, a quote closes a quotation."""
NUMBERS_CACHED = 1 << 14

Part = re.Match[str]

_LETTER = rf"[^\x00-`{{-\x7f{SYMBOLS}]"
_CURRENCY = "[$£€¥₹]"
_ENDS = rf"(?!{_LETTER}|\d)"
_ENDINGS = "com|org|net|edu|gov|mil|info|biz|app|dev|xyz|shop|store|online|html?|php|pdf|exe|zip|jpg|png|gif|txt|docx?"
_ADDRESS = re.compile(
    rf"://|\bwww\.|\w@\w|\.({_ENDINGS})\b|\w{{3}}\.[a-z]{{2}}($|[/:?])|\b(co|ac)\.[a-z]{{2}}\b|^\d+(\.\d+){{3}}"
)

_OPENS, _CLOSES = r'["(\[]*', r'[")\],.!?:;]*'
_USUAL_SHAPES = re.compile(
    rf"([0-9]+)([a-z]+) | ([a-z]+)([0-9]+) | {_OPENS}([a-z]+)(?:([.-])([a-z]+))?{_CLOSES}", re.VERBOSE
)
"""Most tokens that are no plain word have one of these, and need no search for their parts."""
_READ_WITH_THEIR_NUMBER = {*UNITS, *MULTIPLIERS, "st", "nd", "rd", "th", "s"}


def speak(token: str, language: str = "en") -> list[str]:
    """For a lower-case token: gawker.com is gawker, dot, com; 32gb is thirty, two, gigabytes; don't stays as it is."""
    return _reader(language).read(token)


def speaker(language: str) -> Callable[[str], list[str]]:
    """The same, for many tokens."""
    return _reader(language).read


@cache
def _reader(language: str) -> _Reader:
    code = language_code(language)
    return _EnglishReader(code) if code.startswith("en") else _Reader(code)


class _Reader:
    """The rules that hold in every language."""

    def __init__(self, code: str) -> None:
        self._numbers, self._names = Numbers(code), symbol_names(code)
        self._number_name = lru_cache(NUMBERS_CACHED)(self._numbers.name)
        self._group, point = (",", r"\.") if has_decimal_point(code) else (".", "[.,]")
        whole = rf"[1-9]\d{{0,2}}(?:[{self._group}]\d{{3}})+(?!\d)|\d+"
        amount = rf"""(?P<currency>{_CURRENCY})?
            (?P<whole>{whole}|(?<![\w.])(?=\.\d))  (?:{point}(?P<fraction>\d+))?  (?P<unit>{self._units()})?"""
        patterns = {
            "scheme": r"https?://",
            **self._own_patterns(),
            "letters": rf"{_LETTER}+(?:'{_LETTER}+)*",
            "version": r"\d+(?:\.\d+){2,}(?<!\.\d{3})(?!\d)|\d+(?:\.\d+){3}",
            "amount": amount,
            "dot": r"(?<!\.)\.(?=\w)",
            "slash": r"(?<=\w)/(?=\w)",
            "plus": r"(?<=[\w+])\+(?=\+*(?!\w))|(?<=\d)\+(?=\d)|^\+$",  # before a word, it is an operator of search
            "sharp": r"(?<=\b[a-g])\#(?!\w)",
            "symbol": rf"[&@%=°²³]|\#(?=\d)|(?<!\S){_CURRENCY}(?!\S)",
        }
        self._parts = re.compile("|".join(f"(?P<{name}>{each})" for name, each in patterns.items()), re.VERBOSE)
        self._methods = {name: getattr(self, f"_{name}") for name in patterns}

    def read(self, token: str) -> list[str]:
        if len(token) > MAX_TOKEN_CHARACTERS or "\ufffd" in token:  # a lost letter would leave two false words
            return []
        if not (shape := _USUAL_SHAPES.fullmatch(token)):
            return self.read_by_parts(token)
        number, suffix, model, version, word, mark, second = shape.groups()
        if number:
            is_one_part = suffix in _READ_WITH_THEIR_NUMBER
            return self.read_by_parts(token) if is_one_part else [*self._number_name(number), suffix]
        if model:
            return [model, *self._number_name(version)]
        if mark == "." and _is_address(token):
            return [word, *self._name("dot"), second]
        return [word, second] if second else [word]

    def read_by_parts(self, token: str) -> list[str]:
        words: list[str] = []
        for part in self._parts.finditer(simplified(token)):
            words += self._methods[part.lastgroup or ""](part)
        return words

    def _own_patterns(self) -> dict[str, str]:
        return {"by": r"(?<=[\d\"'])[x*](?=\d)"}

    def _units(self) -> str:
        return rf"""{_CURRENCY}(?!\d) | [%°¢] | (?:"|'')(?=x\d|{_ENDS})"""

    def _name(self, symbol: str) -> list[str]:
        return self._names.get(symbol, [])

    def _scheme(self, part: Part) -> Sequence[str]:
        return ()

    def _letters(self, part: Part) -> Sequence[str]:
        word = part[0]
        while word and not word[0].isalpha():  # an accent that has lost its letter
            word = word[1:]
        return [word] if word else []

    def _version(self, part: Part) -> Sequence[str]:
        first, *others = part[0].split(".")
        between = self._name("point" if len(others) == 2 and self._group == "," else "dot")
        return [
            *self._numbers.name(first),
            *(word for digits in others for word in (*between, *self._numbers.name(digits))),
        ]

    def _amount(self, part: Part) -> Sequence[str]:
        unit = self._name(part["currency"] or "") + self._unit(part)
        return [*self._number(part, is_quantity=bool(unit)), *unit]

    def _number(self, part: Part, is_quantity: bool) -> list[str]:
        whole, fraction = part["whole"], part["fraction"]
        digits = whole.replace(self._group, "")
        read = self._numbers.quantity if is_quantity or fraction or digits != whole else self._numbers.name
        words = list(read(digits)) if digits else []
        return [*words, *self._name("point"), *self._numbers.one_by_one(fraction)] if fraction else words

    def _unit(self, part: Part) -> list[str]:
        if part["unit"] not in ('"', "''"):
            return self._name(part["unit"] or "")
        is_length = len(part["whole"]) <= 3 and int(part["whole"] or 0) <= MAX_INCHES and not _follows_a_letter(part)
        return self._name('"') if is_length and not part.string.startswith(part["unit"]) else []

    def _by(self, part: Part) -> Sequence[str]:
        return self._name("by") or self._letters(part)

    def _dot(self, part: Part) -> Sequence[str]:
        return self._name("dot") if _is_address(part.string) else ()

    def _slash(self, part: Part) -> Sequence[str]:
        return self._name("slash") if _is_address(part.string) else ()

    def _plus(self, part: Part) -> Sequence[str]:
        return self._name("+")

    def _sharp(self, part: Part) -> Sequence[str]:
        return self._name("sharp")

    def _symbol(self, part: Part) -> Sequence[str]:
        return self._name(part[0])


class _EnglishReader(_Reader):
    """Adds units, money, ordinals, decades, fractions and times."""

    def _own_patterns(self) -> dict[str, str]:
        starts = r"(?<![\d.,:/])"
        return super()._own_patterns() | {
            "with": rf"\bw/(?:o{_ENDS}|(?=\w\w)|(?!\w))",
            "ordinal": rf"{starts}\d{{1,4}}(?:st|nd|rd|th){_ENDS}",
            "decade": rf"\b(?:(?:1\d|20)?[1-9]|1\d0|200)0'?s{_ENDS}",
            "part_of_one": rf"{starts}(?:1/[2348]|2/3|3/4|[357]/8|(?:1?[135]|[79])/16)(?![\d/])(?:\"|''|in{_ENDS})?",
            "ratio": rf"{starts}\d\d?:\d(?![\d:])",
            "clock": rf"{starts}\d\d?:[0-5]\d(?![\d:])",
        }

    def _units(self) -> str:
        names = "|".join(sorted(UNITS.keys() | MULTIPLIERS.keys(), key=len, reverse=True))
        return rf"{super()._units().replace('°', '')} | (?:{names})(?=x\d|{_ENDS}) | (?<=\b\d)'(?=\d) | °"

    def _amount(self, part: Part) -> Sequence[str]:
        typed, is_one = part["unit"] or "", part["whole"] == "1" and not part["fraction"]
        if currency := part["currency"] or (typed if re.fullmatch(_CURRENCY, typed) else ""):
            return self._money(part, self._name(currency), is_one)
        is_quoted = typed == "'" and (part.string.startswith("'") or len(part["whole"]) > 3)
        if typed.isalpha() and (typed not in UNITS or _follows_a_letter(part)):  # 4k, or a model such as kdl40w
            return [*self._number(part, is_quantity=False), typed]
        unit = UNITS[typed].split() if typed in UNITS and not is_quoted else self._unit(part)
        return [*self._number(part, is_quantity=bool(unit)), *(singular(unit) if is_one else unit)]

    def _money(self, part: Part, currency: list[str], is_one: bool) -> Sequence[str]:
        whole, fraction, typed = part["whole"].replace(",", ""), part["fraction"] or "", part["unit"] or ""
        if typed in MULTIPLIERS:
            return [*self._number(part, is_quantity=True), MULTIPLIERS[typed], *currency]
        after = [typed] if typed.isalpha() else []
        if len(fraction) != 2:
            return [*self._number(part, is_quantity=True), *(singular(currency) if is_one else currency), *after]
        cents = self._numbers.quantity(str(int(fraction))) if int(fraction) else ()
        if cents and not whole.strip("0"):
            return [*cents, "pence" if currency == ["pounds"] else "cents", *after]
        return [
            *self._numbers.quantity(whole or "0"),
            *(singular(currency) if whole == "1" else currency),
            *cents,
            *after,
        ]

    def _with(self, part: Part) -> Sequence[str]:
        return ["without" if part[0] == "w/o" else "with"]

    def _ordinal(self, part: Part) -> Sequence[str]:
        return self._numbers.ordinal(part[0][:-2])

    def _decade(self, part: Part) -> Sequence[str]:
        *century, last = self._numbers.name(part[0].rstrip("'s"))
        return [*century, last[:-1] + "ies" if last.endswith("y") else last + "s"]

    def _part_of_one(self, part: Part) -> Sequence[str]:
        above, below, inch = re.split(r"/(\d+)", part[0])
        name = {"2": "half", "4": "quarter"}.get(below) or self._numbers.ordinal(below)[0]
        return [*self._numbers.quantity(above), name if above == "1" else name + "s", *(["inch"] if inch else [])]

    def _ratio(self, part: Part) -> Sequence[str]:
        first, second = part[0].split(":")
        return [*self._numbers.name(first), "to" if "1" in (first, second) else "by", *self._numbers.name(second)]

    def _clock(self, part: Part) -> Sequence[str]:
        hour, minutes = part[0].split(":")
        return [*self._numbers.quantity(str(int(hour))), *(self._numbers.second_pair(minutes) or ["o'clock"])]


def _is_address(token: str) -> bool:
    """Only in a web address or a file's name are dots and slashes said."""
    return token.endswith(".com") or bool(_ADDRESS.search(token))


def _follows_a_letter(part: Part) -> bool:
    """Other than the x of 4x6in."""
    before = part.string[: part.start()]
    return before[-1:].isalpha() and not re.search(r"""\d(["']|in|ft|cm|mm)?x$""", before)
