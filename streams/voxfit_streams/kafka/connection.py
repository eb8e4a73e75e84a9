"""How to reach a cluster."""

import logging
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from voxfit_models.errors import UsageError, VoxfitError

SaslMechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"]


@dataclass(frozen=True, kw_only=True)
class Connection:
    """The options that every Kafka job takes."""

    brokers: str
    "HOST:PORT of one or more brokers, separated by commas."
    tls: bool = False
    "Encrypt, and verify the brokers' certificates. Any other --tls option implies it."
    tls_ca: str | Path | None = None
    "PEM file of the authorities to trust, in place of the system's."
    tls_cert: str | Path | None = None
    "PEM file of this client's certificate."
    tls_key: str | Path | None = None
    "PEM file of this client's key, if it is not in the certificate's file."
    sasl_mechanism: SaslMechanism = "PLAIN"
    "How to log in, given a user name. A token option implies OAUTHBEARER."
    sasl_username: str | None = None
    "The user to log in as."
    sasl_password: str | None = field(default=None, repr=False)
    "Better given as VOXFIT_SASL_PASSWORD or in --config, where other users cannot see it."
    sasl_token_file: str | Path | None = None
    "A file with an OAuth token, which is read anew for each connection."
    sasl_token_url: str | None = None
    "Where to get OAuth tokens, with the user name and password as the client's id and secret. Needs voxfit[oauth]."
    sasl_scope: str | None = None
    "The scope to ask for there."
    sasl_extensions: str | None = None
    "What to send with a token, such as logicalCluster=lkc-1,identityPoolId=pool-2."

    def __post_init__(self) -> None:
        for server in self.servers:
            address = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", server)
            if not address or int(address[1]) > 65535:
                raise UsageError("--brokers must be HOST:PORT, or several of them separated by commas.")
        if (self.sasl_username is None) != (self.sasl_password is None):
            raise UsageError("--sasl-username and --sasl-password go together.")
        if self.sasl_token_url and (self.sasl_token_file or self.sasl_username is None):
            raise UsageError("--sasl-token-url needs --sasl-username and --sasl-password, and no --sasl-token-file.")
        if not self.uses_tokens and (self.sasl_mechanism == "OAUTHBEARER" or self.sasl_scope or self.sasl_extensions):
            raise UsageError("OAUTHBEARER needs --sasl-token-file or --sasl-token-url.")
        if self.sasl_extensions and not re.fullmatch(r"\w+=[^,=]+(, *\w+=[^,=]+)*", self.sasl_extensions):
            raise UsageError("--sasl-extensions takes NAME=VALUE, or several of them separated by commas.")
        if self.tls_key and not self.tls_cert:
            raise UsageError("--tls-key needs --tls-cert.")

    @property
    def servers(self) -> list[str]:
        return [server.strip() for server in self.brokers.split(",")]

    @property
    def uses_tokens(self) -> bool:
        return bool(self.sasl_token_file or self.sasl_token_url)

    def tls_context(self) -> ssl.SSLContext | None:
        if not (self.tls or self.tls_ca or self.tls_cert):
            return None
        try:
            context = ssl.create_default_context(cafile=self.tls_ca)
            if self.tls_cert:
                context.load_cert_chain(self.tls_cert, self.tls_key)
        except OSError as error:
            raise VoxfitError(f"Cannot load the PEM files of --tls-ca, --tls-cert and --tls-key: {error}") from error
        return context

    def client_options(self, asynchronous: bool = True) -> dict[str, Any]:
        """Keyword arguments for aiokafka's clients, or else for kafka-python's."""
        context = self.tls_context()
        protocol = "SSL" if context else "PLAINTEXT"
        options = {"bootstrap_servers": self.servers, "client_id": "voxfit", "ssl_context": context}
        if self.uses_tokens:
            login = {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": self._tokens(asynchronous)}
            return {**options, **login, "security_protocol": f"SASL_{protocol}"}
        if self.sasl_username is None:
            return {**options, "security_protocol": protocol}
        return {
            **options,
            "security_protocol": f"SASL_{protocol}",
            "sasl_mechanism": self.sasl_mechanism,
            "sasl_plain_username": self.sasl_username,
            "sasl_plain_password": self.sasl_password,
        }

    def _tokens(self, asynchronous: bool) -> object:
        from voxfit_streams.kafka.oauth import AsyncTokens, shared_tokens

        pairs = tuple(re.findall(r"(\w+)=([^,]+)", self.sasl_extensions or ""))
        client = (self.sasl_username, self.sasl_password)
        tokens = shared_tokens(self.sasl_token_file, self.sasl_token_url, client, self.sasl_scope, pairs)
        return AsyncTokens(tokens) if asynchronous else tokens


def silence_libraries() -> None:
    """Keep the Kafka libraries' log lines from every handler: at some levels they quote whole messages."""
    for name in ("aiokafka", "asyncio", "faust", "kafka", "mode"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [logging.NullHandler()], False
        logger.setLevel(logging.CRITICAL + 1)
