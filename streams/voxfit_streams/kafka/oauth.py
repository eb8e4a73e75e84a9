"""Tokens for SASL's OAUTHBEARER, from a file or by OAuth's client credentials flow."""

import asyncio
import time
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import aiokafka.abc
import kafka.net.sasl.oauth

from voxfit_models.errors import VoxfitError

SECONDS_TO_ANSWER = 10
SHARE_OF_LIFE_USED = 0.8
"""A token is renewed before it expires, or a connection made with it would be closed at once."""


class NoToken(VoxfitError, ConnectionError):
    """To the Kafka libraries it is a failed connection, which they try again."""


@dataclass(repr=False)
class Tokens(kafka.net.sasl.oauth.AbstractTokenProvider):
    """As kafka-python asks for them, at each new connection."""

    file: str | Path | None
    url: str | None
    client: tuple[str | None, str | None]
    scope: str | None
    extension_pairs: tuple[tuple[str, str], ...]
    _token: str = field(default="", init=False)
    _renew_at: float = field(default=0, init=False)

    def token(self) -> str:
        if self.file:
            try:
                return Path(self.file).read_text("utf-8-sig").strip()
            except (OSError, UnicodeDecodeError) as error:
                raise NoToken(f"Cannot read --sasl-token-file {self.file} ({type(error).__name__}).") from None
        if time.monotonic() >= self._renew_at:
            self._renew()
        return self._token

    def extensions(self) -> dict[str, str]:
        return dict(self.extension_pairs)

    def _renew(self) -> None:
        try:
            from authlib.integrations.requests_client import OAuth2Session, OAuthError
        except ImportError:
            raise VoxfitError("--sasl-token-url needs another library: pip install 'voxfit[oauth]'.") from None
        try:
            with OAuth2Session(*self.client, scope=self.scope, default_timeout=SECONDS_TO_ANSWER) as session:
                granted = session.fetch_token(self.url, grant_type="client_credentials")
            self._token = granted["access_token"]
            self._renew_at = time.monotonic() + SHARE_OF_LIFE_USED * float(granted.get("expires_in", 0))
        except (OAuthError, OSError, ValueError, KeyError) as error:
            cause = error.error if isinstance(error, OAuthError) else type(error).__name__
            raise NoToken(
                f"--sasl-token-url gives no token ({cause}). Check it, the user name and the password."
            ) from None


shared_tokens = cache(Tokens)
"""A worker's clients all use one token."""


class AsyncTokens(aiokafka.abc.AbstractTokenProvider):
    """As aiokafka asks for them."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    async def token(self) -> str:
        return await asyncio.to_thread(self._tokens.token)

    def extensions(self) -> dict[str, str]:
        return self._tokens.extensions()
