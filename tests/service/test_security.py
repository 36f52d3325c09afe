"""SCRAM, TLS and mutual TLS on a broker of their own."""

import json
import shutil
import subprocess

import pytest

from stream_coref.analytics.database import Database
from tests.analytics.postgres import PROGRAMS, Postgres, query
from tests.analytics.samples import kettle_call
from tests.broker import Broker, can_start, free_port
from tests.service.calls import lamp_call
from tests.service.cluster import COMMAND, Cluster, Worker, library_output, wait_until
from tests.support import require


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """The broker's plain address, and the settings for each of its secure listeners."""
    require(can_start() and shutil.which("openssl"), "Java with Maven, or OpenSSL,")
    folder = tmp_path_factory.mktemp("secured")
    for name in ("broker", "client"):  # each is its own authority
        subprocess.run(
            f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} "
            f"-addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.crt".split(),
            cwd=folder,
            check=True,
            capture_output=True,
        )
    (folder / "broker.pem").write_text((folder / "broker.key").read_text() + (folder / "broker.crt").read_text())
    ports = {protocol: free_port() for protocol in ("SSL", "SASL_SSL", "SASL_PLAINTEXT")}
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "client.crt",
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
    }
    for listener in ("sasl_ssl", "sasl_plaintext"):
        module = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        properties[f"listener.name.{listener}.scram-sha-512.sasl.jaas.config"] = module
    scram = {"sasl_username": "coref", "sasl_password": "plugh-secret"}
    tls = {"tls_ca_file": folder / "broker.crt"}
    mutual = {**tls, "tls_cert_file": folder / "client.crt", "tls_key_file": folder / "client.key"}
    settings = {
        protocol: {"security_protocol": protocol, "bootstrap_servers": f"127.0.0.1:{ports[protocol]}", **credentials}
        for protocol, credentials in [("SSL", mutual), ("SASL_SSL", scram | tls), ("SASL_PLAINTEXT", scram)]
    }
    with Broker(folder, listeners=ports, users={"coref": "plugh-secret"}, properties=properties) as broker:
        yield broker.address, settings


@pytest.mark.parametrize("protocol", ["SSL", "SASL_SSL", "SASL_PLAINTEXT"])
def test_a_call_goes_through(secured, protocol, resolver, tmp_path):
    address, settings = secured
    with Cluster(address, tmp_path, **settings[protocol]) as cluster:
        worker = cluster.start_worker(wait=False)
        sent = cluster.run("send", "-", input="\n".join(map(json.dumps, lamp_call("call"))))
        assert sent.returncode == 0, sent.stderr
        cluster.assert_output(library_output(resolver, lamp_call("call")))
        assert "plugh" not in worker.log.read_text()


def test_the_systems_authorities_are_trusted_by_default(secured, resolver, tmp_path, monkeypatch):
    address, settings = secured
    monkeypatch.setenv("SSL_CERT_FILE", str(settings["SASL_SSL"]["tls_ca_file"]))
    with Cluster(address, tmp_path, **{**settings["SASL_SSL"], "tls_ca_file": ""}) as cluster:
        cluster.start_worker()
        cluster.send(*lamp_call("call"))
        cluster.assert_output(library_output(resolver, lamp_call("call")))


def test_the_sink_reads_over_scram_and_tls(secured, tmp_path):
    require(PROGRAMS, "PostgreSQL")
    address, settings = secured
    with Postgres() as postgres, Cluster(address, tmp_path, **settings["SASL_SSL"]) as cluster:
        url = postgres.create_database()
        Database(url).close()
        cluster.send(*kettle_call("call"), topic=cluster.kafka.output_topic)
        cluster.workers.append(Worker(cluster.environment(database_url=url), tmp_path / "sink.log", (*COMMAND, "sink")))
        wait_until(lambda: query(url, "SELECT 1 FROM coref.calls WHERE ended_at IS NOT NULL"), "the call's row")


@pytest.mark.parametrize(
    ("protocol", "mistake", "cause"),
    [
        ("SASL_SSL", {"sasl_password": "plugh-wrong"}, "Authentication failed"),
        ("SASL_SSL", {"tls_ca_file": ""}, "CERTIFICATE_VERIFY_FAILED"),
        ("SSL", {"tls_cert_file": "", "tls_key_file": ""}, "security settings"),
    ],
)
def test_wrong_credentials_stop_the_worker_at_once(secured, protocol, mistake, cause, tmp_path):
    address, settings = secured
    with Cluster(address, tmp_path, **settings[protocol]) as cluster:
        result = cluster.run("serve", **mistake)
    assert result.returncode == 1
    assert cause in result.stderr
    assert "plugh" not in result.stderr and "Traceback" not in result.stderr
