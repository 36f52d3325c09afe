"""Settings, read from `STREAM_COREF_*` environment variables. `docs/operations.md` lists them."""

import logging
import os
import ssl
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, FilePath, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from stream_coref.errors import CorefError

PREFIX = "STREAM_COREF_"

TopicName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,200}$")]
Seconds = Annotated[float, Field(gt=0, le=1e9)]


class KafkaSettings(BaseSettings):
    """How to reach Kafka, and what the topics are called. Every command that uses Kafka shares these."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, hide_input_in_errors=True)

    bootstrap_servers: Annotated[str, Field(pattern=r"^[^\s,/]+:\d+(, ?[^\s,/]+:\d+)*$")] = "127.0.0.1:9092"
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    sasl_username: str | None = None
    sasl_password: SecretStr | None = None
    tls_ca_file: FilePath | None = None
    tls_cert_file: FilePath | None = None
    tls_key_file: FilePath | None = None

    name: TopicName = "stream-coref"  # of the consumer group, and the start of each topic's default name
    input_topic: TopicName = Field(default_factory=lambda given: f"{given.get('name')}.input")
    output_topic: TopicName = Field(default_factory=lambda given: f"{given.get('name')}.output")
    dead_letter_topic: TopicName = Field(default_factory=lambda given: f"{given.get('name')}.dead-letters")
    source_topic: TopicName | None = None  # a vendor's topic, which is only read

    # For topics that do not exist yet:
    partitions: Annotated[int, Field(ge=1)] = 12
    replication_factor: Annotated[int, Field(ge=1)] | None = None  # None: three, or as many as there are brokers
    retention_seconds: Seconds = 7 * 24 * 3600

    @classmethod
    def read(cls, **overrides: Any) -> Self:
        """Read the environment. Overrides of None are left out, so a command can pass its options as they are."""
        try:
            return cls(**{name: value for name, value in overrides.items() if value is not None})
        except SettingsError as error:
            raise CorefError(f"{error}; it must be a JSON object") from None
        except ValidationError as error:
            faults = [
                f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}" if fault["loc"] else fault["msg"]
                for fault in error.errors()
                if fault["type"] != "default_factory_not_called"
            ]
            raise CorefError("; ".join(faults).replace("Value error, ", "")) from None

    @model_validator(mode="after")
    def _check_security(self) -> Self:
        """Credentials that the protocol would ignore are an error: their owner believes the connection is safe."""
        protocol = f"{PREFIX}SECURITY_PROTOCOL"
        if self.uses_sasl and not (self.sasl_username and self.sasl_password):
            raise ValueError(f"{self.security_protocol} needs {PREFIX}SASL_USERNAME and {PREFIX}SASL_PASSWORD")
        if not self.uses_sasl and (self.sasl_username or self.sasl_password):
            raise ValueError(f"SASL credentials need {protocol}=SASL_SSL or SASL_PLAINTEXT")
        if not self.uses_tls and (self.tls_ca_file or self.tls_cert_file):
            raise ValueError(f"TLS files need {protocol}=SSL or SASL_SSL")
        if self.tls_key_file and not self.tls_cert_file:
            raise ValueError(f"{PREFIX}TLS_KEY_FILE needs {PREFIX}TLS_CERT_FILE")
        return self

    @model_validator(mode="after")
    def _check_topics(self) -> Self:
        topics = [self.input_topic, self.output_topic, self.dead_letter_topic, self.journal_topic, self.source_topic]
        if len(set(topics)) < len(topics):
            raise ValueError("the input, output, dead-letter, journal and source topics must all differ")
        return self

    @property
    def journal_topic(self) -> str:
        return f"{self.name}-journal-changelog"  # as Faust names it

    @property
    def uses_sasl(self) -> bool:
        return self.security_protocol.startswith("SASL")

    @property
    def uses_tls(self) -> bool:
        return self.security_protocol.endswith("SSL")

    def client_options(self) -> dict[str, Any]:
        """Keyword arguments for any aiokafka producer, consumer or admin client."""
        options: dict[str, Any] = {
            "bootstrap_servers": [server.strip() for server in self.bootstrap_servers.split(",")],
            "security_protocol": self.security_protocol,
            "ssl_context": self._ssl_context() if self.uses_tls else None,
        }
        if self.sasl_password:
            options["sasl_mechanism"] = self.sasl_mechanism
            options["sasl_plain_username"] = self.sasl_username
            options["sasl_plain_password"] = self.sasl_password.get_secret_value()
        return options

    def librdkafka_options(self) -> dict[str, Any]:
        """The same for a confluent-kafka producer or consumer."""
        system = ssl.get_default_verify_paths()
        options = {
            "bootstrap.servers": self.bootstrap_servers,
            "client.id": "stream-coref",
            "socket.nagle.disable": "true",
            "allow.auto.create.topics": "false",
            "security.protocol": self.security_protocol,
            "sasl.mechanism": self.sasl_mechanism if self.uses_sasl else None,
            "sasl.username": self.sasl_username,
            "sasl.password": self.sasl_password and self.sasl_password.get_secret_value(),
            "ssl.ca.location": self.tls_ca_file or system.cafile or system.capath,
            "ssl.certificate.location": self.tls_cert_file,
            "ssl.key.location": self.tls_key_file or self.tls_cert_file,
        }
        given = {name: str(value) for name, value in options.items() if value}
        return {**given, "logger": logging.getLogger("librdkafka")}

    def _ssl_context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.tls_ca_file)
            if self.tls_cert_file:
                context.load_cert_chain(self.tls_cert_file, self.tls_key_file, password="")  # never prompt
        except OSError as error:
            raise CorefError(f"{PREFIX}TLS_*_FILE must be readable, unencrypted PEM: {error}") from None
        return context


class WorkerSettings(KafkaSettings):
    """All that `stream-coref serve` can be told."""

    model: Path | None = None
    scorer: str = "neural"
    attention: str = "combined"
    clustering: str = "components"
    aliases: FilePath | None = None
    offsets_only: bool = False
    output_encoding: Literal["json", "msgpack"] = "json"
    fields: dict[str, str] = {}  # the field mapping, for in-house JSON on the source topic
    speakers: dict[str, str] = {}

    idle_seconds: Seconds = 30 * 60
    gap_wait_seconds: Seconds = 5
    order_wait_seconds: Annotated[float, Field(ge=0, le=1e9)] = 1
    remember_seconds: Seconds = 6 * 3600

    session_seconds: Annotated[float, Field(ge=1, le=60)] = 6  # the least that a broker allows by default
    stall_seconds: Seconds = 180
    http_host: str = "127.0.0.1"
    http_port: Annotated[int, Field(ge=0, le=65535)] = 9464
    log_level: Literal["INFO", "WARNING", "ERROR"] = "INFO"  # at DEBUG, Kafka's client would log payloads

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if (self.fields or self.speakers) and not self.source_topic:
            raise ValueError(f"{PREFIX}FIELDS and {PREFIX}SPEAKERS apply to {PREFIX}SOURCE_TOPIC, which is not set")
        if self.retention_seconds <= max(self.idle_seconds, self.remember_seconds):
            raise ValueError(f"{PREFIX}RETENTION_SECONDS must exceed {PREFIX}IDLE_SECONDS and {PREFIX}REMEMBER_SECONDS")
        return self

    def unknown_variables(self) -> list[str]:
        """Likely misspellings. They are no error, since other commands and Kubernetes use the prefix too."""
        known = {f"{PREFIX}{name}".upper() for name in type(self).model_fields}
        return sorted(name for name in os.environ if name.startswith(PREFIX) and name not in known)
