"""The contents of --base, --block, --check and --rewrite, kept in the changelog so that every worker has the same."""

import hashlib
from collections.abc import Mapping, Sequence, Set
from functools import lru_cache

import msgspec

from voxfit_models.vocabulary.block import KeyedLexicon
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.lists import WordLists
from voxfit_models.vocabulary.partials import Vocabulary
from voxfit_streams.kafka.protocol.rows import Table, Tables, row_name
from voxfit_streams.kafka.protocol.settings import Settings

Content = Set[str] | Mapping[str, Sequence[str]]
"""Words, or rewrites."""

_NO_DAY = 0
_KEPT_IN_MEMORY = 4
_LEXICONS_IN_MEMORY = 2
"""The study's, and that of the checked list."""


def digest(content: Content, secret: Secret) -> str | None:
    """What the settings know a list by. It is keyed, because a list of blocked words may be guessed."""
    return hashlib.blake2b(_encoded(content), digest_size=8, key=secret.storage_key).hexdigest() if content else None


class StoredLists:
    """Rows of the shared partition, which must be caught up before they are read."""

    def __init__(self, tables: Tables, shared: int, secret: Secret) -> None:
        self._tables, self._shared, self._secret = tables, shared, secret
        self._lists = lru_cache(_KEPT_IN_MEMORY)(self._read_lists)
        self._lexicons = lru_cache(_LEXICONS_IN_MEMORY)(KeyedLexicon)
        self.keys = lru_cache(_KEPT_IN_MEMORY)(self._hash)
        """A list as a vocabulary."""

    async def store(self, content: Content) -> None:
        if name := digest(content, self._secret):
            await self._tables.write([(self._shared, row_name(Table.LISTS, _NO_DAY, name), _encoded(content))])

    def of(self, settings: Settings) -> WordLists:
        """As `replay` has them."""
        return self._lists(settings.base, None, settings.block, settings.rewrite)

    def for_check(self, settings: Settings) -> WordLists:
        """As `check` has them."""
        return self._lists(None, settings.check, settings.block, settings.rewrite)

    def lexicon(self, settings: Settings, lists: WordLists) -> KeyedLexicon:
        return self._lexicons(settings.rules, self._secret, lists)

    def _read_lists(self, base: str | None, check: str | None, block: str | None, rewrite: str | None) -> WordLists:
        blocked = frozenset(self._read(block))
        rewrites = {typed: tuple(said) for typed, said in self._read(rewrite)}
        return WordLists(frozenset(self._read(base)) - blocked, frozenset(self._read(check)), blocked, rewrites)

    def _read(self, name: str | None) -> list:
        return msgspec.msgpack.decode(*self._tables.read(self._shared, Table.LISTS, _NO_DAY, name)) if name else []

    def _hash(self, words: frozenset[str]) -> Vocabulary:
        return Vocabulary.of_words(words, self._secret)


def _encoded(content: Content) -> bytes:
    return msgspec.msgpack.encode(list(content.items()) if isinstance(content, Mapping) else sorted(content))
