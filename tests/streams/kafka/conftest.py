import os
import subprocess
from dataclasses import dataclass

import pytest

from benchmarks.kafka_rig import Rig
from deploy.local_kafka import LocalKafka, free_port, missing_programs


@dataclass
class SecureListener:
    """TLS with client certificates, and SASL. The user `worker` may do only what ACLs allow, and `bearer` anything."""

    port: int
    certificate: object
    key: object
    password = "planted-password"


@pytest.fixture(scope="session")
def secure_listener(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    listener = SecureListener(free_port(), folder / "certificate.pem", folder / "key.pem")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*request.split(), "-out", listener.certificate, "-keyout", listener.key], check=True, capture_output=True
    )
    return listener


@pytest.fixture(scope="session")
def kafka(request, tmp_path_factory):
    if missing := missing_programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"a real broker needs {' and '.join(missing)}")
    secure, folder = request.getfixturevalue("secure_listener"), tmp_path_factory.mktemp("kafka")
    (folder / "keystore.pem").write_text(secure.key.read_text() + secure.certificate.read_text())
    security = "org.apache.kafka.common.security"
    login = f"{security}.plain.PlainLoginModule"
    bearer = f"{security}.oauthbearer.OAuthBearerLoginModule"
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "keystore.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": secure.certificate,
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": f"{bearer} required;",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": f"{security}.scram.ScramLoginModule required;",
        "listener.name.sasl_ssl.ssl.client.auth": "required",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{login} required user_worker="{secure.password}";',
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:bearer",
    }
    with LocalKafka(folder, listeners={secure.port: "SASL_SSL"}, properties=properties) as broker:
        yield broker


@pytest.fixture
def rig(kafka, tmp_path):
    with Rig(kafka, tmp_path) as rig:
        yield rig


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("voxfit_streams.kafka.protocol.messages.BLOCK_MESSAGES", 120)
