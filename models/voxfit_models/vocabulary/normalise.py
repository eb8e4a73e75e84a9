"""From tokens as they were typed to words.

Lower-casing and NFC never look across white space, so each distinct token is normalised once, on its own.
"""

import re
from collections.abc import Sequence

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import bytes_below, low_bits
from voxfit_models.vocabulary.events import Texts, padded
from voxfit_models.vocabulary.lists import NO_LISTS, WordLists
from voxfit_models.vocabulary.pieces import MAX_WORD_BYTES, split
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.spelling import canonical
from voxfit_models.vocabulary.spoken import speak, speaker

_UNSPACED_BLOCKS = (
    "\u0e00-\u0eff"  # Thai and Lao
    "\u1000-\u109f\ua9e0-\ua9ff\uaa60-\uaa7f"  # Myanmar
    "\u1780-\u17dd"  # Khmer
    "\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f\U0001aff0-\U0001b16f"  # kana
    "\u3005\u303b\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
)
_PUNCTUATION = ".,;:!?()[]\"'“”"
"""Around a token, it does not keep it from matching a list."""
# Left for `re` to compile on first use, which takes as long as a small log does.
_UNSPACED_LETTER = rf"[{_UNSPACED_BLOCKS}](?<=[^\W\d])"
_UNSPACED_TOKEN = rf"(?<!\S)\S*?{_UNSPACED_LETTER}\S*"


class Normaliser:
    """Reads tokens as words. Rewrites of whole words are left to `rewriting`, which sees their neighbours."""

    def __init__(self, rules: Rules, lists: WordLists = NO_LISTS) -> None:
        self._rules, self._lists, self._is_spoken = rules, lists, rules.normalizer == "spoken"
        self._has_lists = bool(lists.base or lists.checked or lists.blocked or lists.rewrites)
        self._token_rewrites: dict[str, tuple[str, ...]] = {}
        self.word_rewrites: dict[tuple[str, ...], tuple[str, ...]] = {}
        """The rewrites whose typed form is a run of words."""
        if lists.rewrites:
            self._sort_rewrites()

    def __call__(self, tokens: Texts) -> tuple[Texts, np.ndarray]:
        """The words in tokens that hold no U+0020, and for each word the place of its token. A token's stay together.

        An empty word stands for something typed that gave no word.
        """
        # Python lower-cases pure ASCII several times faster, so those tokens go apart from the others.
        is_ascii = _are_ascii(*tokens)
        groups = np.flatnonzero(is_ascii), np.flatnonzero(~is_ascii)
        texts = (canonical(str(tokens.take(group).joined(b" ").data, "utf-8")) for group in groups)
        pieces, owners, is_word = split("".join(map(self._with_word_breaks, texts)))
        owners = np.concatenate(groups)[owners]
        if is_word.all() or not (self._is_spoken or self._token_rewrites):
            return pieces._replace(ends=np.where(is_word, pieces.ends, pieces.starts)), owners
        others = np.flatnonzero(~is_word)
        typed = str(pieces.take(others).joined(b" ").data, "utf-8").split()
        read = map(self._read, typed) if self._has_lists else map(speaker(self._rules.language), typed)
        words, places = _spliced(pieces, others, "\n".join([*map("\t".join, read), ""]))
        return words, owners[places]

    def words_of(self, query: str) -> list[str]:
        """With an empty string for each token that is dropped."""
        words, owners = self(Texts.of(canonical(query).split()))
        return words.take(owners.argsort(kind="stable")).strings()

    def _with_word_breaks(self, text: str) -> str:
        """Put tabs between the words of scripts that are written without spaces."""
        if text.isascii() or not re.search(_UNSPACED_LETTER, text):
            return text
        from icu4py.breakers import WordBreaker

        def broken(found: re.Match[str]) -> str:
            token = found[0]
            return token if self._stays_whole(token) else "\t".join(WordBreaker(token, "en"))

        return re.sub(_UNSPACED_TOKEN, broken, text)

    def _read(self, piece: str) -> Sequence[str]:
        """The words for a piece that is no plain word."""
        listed = self._listed(piece)
        if listed in self._token_rewrites:
            return self._token_rewrites[listed]
        if not self._is_spoken:
            return ()
        return [listed] if listed else speak(piece, self._rules.language)

    def _listed(self, piece: str) -> str | None:
        """The piece as a rewrite or a list has it."""
        forms = (piece, piece.replace("’", "'").strip(_PUNCTUATION))
        return next((form for form in forms if form in self._token_rewrites or self._lists.hold(form)), None)

    def _stays_whole(self, token: str) -> bool:
        return self._is_spoken and self._lists.hold(token)

    def _sort_rewrites(self) -> None:
        rewrites = {typed: self._as_words(said) for typed, said in self._lists.rewrites.items()}
        self._token_rewrites = {typed: said for typed, said in rewrites.items() if _is_odd_token(typed)}
        for typed, said in rewrites.items():
            if typed in self._token_rewrites:
                continue
            if all(read := self.words_of(typed)):
                self.word_rewrites[tuple(read)] = said
            else:
                raise VoxfitError(
                    f"`rewrite` has {typed!r}, but the {self._rules.normalizer} normaliser drops a part of that. "
                    "Rewrite its tokens one by one."
                )

    def _as_words(self, said: Sequence[str]) -> tuple[str, ...]:
        """Under `strict`, what is no word is kept as the user wrote it."""
        return tuple(filter(None, self.words_of(" ".join(said))) if self._is_spoken else said)


def _is_odd_token(typed: str) -> bool:
    """One token that is no plain word, and that ICU does not cut."""
    return " " not in typed and not split(f"{typed} ").is_word.all() and not re.search(_UNSPACED_LETTER, typed)


def _spliced(texts: Texts, rows: np.ndarray, lines: str) -> tuple[Texts, np.ndarray]:
    """The texts with each of `rows` replaced by the words of a line, and the row that each new text came from.

    Tabs part the words. One that is too long becomes empty.
    """
    data = padded(lines.encode())
    stops = np.flatnonzero((data == ord("\t")) | (data == ord("\n")))
    firsts = np.append(0, stops[:-1] + 1)
    new = Texts(data, firsts, np.where(stops - firsts > MAX_WORD_BYTES, firsts, stops))
    repeats = np.ones(len(texts.starts), np.int64)
    repeats[rows] = np.diff(np.flatnonzero(data[stops] == ord("\n")), prepend=-1)
    places = np.arange(len(repeats)).repeat(repeats)
    is_new = np.zeros(len(repeats), np.bool_)
    is_new[rows] = True
    is_new = is_new.repeat(repeats)
    starts, ends = texts.starts[places], texts.ends[places]
    starts[is_new], ends[is_new] = new.starts + len(texts.data), new.ends + len(texts.data)
    return Texts(np.concatenate([texts.data, new.data]), starts, ends), places


@kernel
def _are_ascii(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Judged by the first 64 bytes: a wrong yes costs only time."""
    flags = np.empty(len(starts), np.bool_)
    for i in range(len(starts)):
        flags[i] = not ~bytes_below(data, starts[i], 0x80) & low_bits(ends[i] - starts[i])
    return flags
