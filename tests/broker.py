"""A real Apache Kafka on loopback, without Docker. `make broker` runs one, and the tests start the same.

Maven fetches the jars once, into the user's cache folder. This module needs only the standard library.
"""

import argparse
import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KAFKA_VERSION = "4.1.0"
JARS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stream-coref" / f"kafka-{KAFKA_VERSION}"

_ARTIFACTS = [
    ("org.apache.kafka", "kafka_2.13", KAFKA_VERSION),
    ("org.apache.kafka", "kafka-tools", KAFKA_VERSION),
    ("org.slf4j", "slf4j-simple", "1.7.36"),
]
_SMALL_JVM = ["-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx512m"]
_QUICK_START = ["-XX:TieredStopAtLevel=1"]  # without the optimising compiler


def can_start():
    return bool(shutil.which("java") and (JARS.is_dir() or shutil.which("mvn")))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def java(main_class, *arguments, log_level="warn", optimise=False):
    """The command that runs one of Kafka's programs."""
    if not JARS.is_dir():
        _fetch_jars()
    logging = f"-Dorg.slf4j.simpleLogger.defaultLogLevel={log_level}"
    options = _SMALL_JVM if optimise else _SMALL_JVM + _QUICK_START
    return ["java", *options, logging, "-cp", f"{JARS}/*", main_class, *map(str, arguments)]


def _fetch_jars():
    def coordinates(group, artifact, version):
        return f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"

    dependencies = "".join(f"<dependency>{coordinates(*artifact)}</dependency>" for artifact in _ARTIFACTS)
    JARS.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=JARS.parent) as folder:
        Path(folder, "pom.xml").write_text(
            f"<project><modelVersion>4.0.0</modelVersion>{coordinates('local', 'broker', 1)}"
            f"<dependencies>{dependencies}</dependencies></project>"
        )
        subprocess.run(["mvn", "-B", "-q", "dependency:copy-dependencies"], cwd=folder, check=True)
        Path(folder, "target", "dependency").rename(JARS)


class Broker:
    """`listeners` maps a further listener's security protocol to its port. `users` maps SCRAM names to passwords.

    With `joins`, it is a further broker in that one's cluster, and `properties` must give it a `node.id`.
    """

    def __init__(self, folder, *, port=None, listeners=None, users=None, properties=None, optimise=False, joins=None):
        self._optimise = optimise
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.log = Path(folder, "kafka.log")
        self._config = Path(folder, "server.properties")
        self.controller = controller = joins.controller if joins else f"127.0.0.1:{free_port()}"
        ports = {"PLAINTEXT": self.port, **(listeners or {})}
        public = ",".join(f"{protocol}://127.0.0.1:{number}" for protocol, number in ports.items())
        properties = {
            "process.roles": "broker" if joins else "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": public if joins else f"{public},CONTROLLER://{controller}",
            "advertised.listeners": public,
            "listener.security.protocol.map": ",".join([*(f"{p}:{p}" for p in ports), "CONTROLLER:PLAINTEXT"]),
            "log.dirs": Path(folder, "data"),
            "auto.create.topics.enable": "false",
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            "log.cleaner.backoff.ms": 1000,
            "num.network.threads": 1,
            "num.io.threads": 2,
            **(properties or {}),
        }
        self._config.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        scram = [f"--add-scram=SCRAM-SHA-512=[name={name},password={word}]" for name, word in (users or {}).items()]
        cluster = "c3RyZWFtLWNvcmVmLWRldg"
        format_storage = java("kafka.tools.StorageTool", "format", "-t", cluster, "-c", self._config, *scram)
        subprocess.run(format_storage, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        ready = "Kafka Server started"
        command = java("kafka.Kafka", self._config, optimise=self._optimise)
        command.insert(1, "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        deadline = time.monotonic() + 300
        while ready not in self.log.read_text():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"Kafka did not start:\n{self.log.read_text()[-2000:]}")
            time.sleep(0.2)

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


def main():
    parser = argparse.ArgumentParser(description="Run Apache Kafka on loopback. Its data is deleted when it stops.")
    parser.add_argument("--port", type=int, default=9092)
    port = parser.parse_args().port
    if not can_start():
        sys.exit("Apache Kafka needs Java 17 or later, and Maven to fetch it. On Debian: apt-get install maven")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="kafka-") as folder,
        Broker(folder, port=port) as broker,
    ):
        print(f"Kafka {KAFKA_VERSION} listens on {broker.address}. Ctrl-C stops it and deletes its data.", flush=True)
        broker.process.wait()
        sys.exit(f"Kafka stopped:\n{broker.log.read_text()[-2000:]}")


if __name__ == "__main__":
    main()
