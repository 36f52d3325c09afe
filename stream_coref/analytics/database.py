"""The tables in PostgreSQL. `sql/` holds the schema: a folder for each version, whose files run in order."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from typing import Any, NamedTuple

import psycopg
from psycopg.conninfo import conninfo_to_dict

from stream_coref.analytics import topics
from stream_coref.analytics.published import Chain, Event, Mention, ResolvedMention
from stream_coref.errors import CorefError, InputError

URL_VARIABLE = "STREAM_COREF_DATABASE_URL"
SCHEMA_VERSION = 1

_STORE = "SELECT coref.store(%s::jsonb, to_timestamp(%s / 1000.0))"
_REJECT = "INSERT INTO coref.rejected VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING"
_EVENTS_FAULT = (psycopg.DataError, psycopg.errors.ProgramLimitExceeded)
# Unless the URL says otherwise, a server that has vanished is noticed within a minute.
_CONNECTION = {
    "application_name": "stream-coref",
    "client_encoding": "UTF8",
    "connect_timeout": 10,
    "keepalives_idle": 20,
    "tcp_user_timeout": 60_000,
}

log = logging.getLogger(__name__)


class DatabaseAway(CorefError):
    """Nothing was stored, and the same call may work later."""


class Delivery(NamedTuple):
    """A Kafka record: where it lay, and its event or why it is none."""

    topic: str
    partition: int
    offset: int
    timestamp_ms: int
    content: Event | InputError


class Database:
    """Connects, and brings the schema up to date. Use it from one thread at a time."""

    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except psycopg.ProgrammingError:  # its message quotes the URL, password and all
            given = None
        if given is None or "@" in str(given.get("host")):
            raise CorefError(
                f"{URL_VARIABLE} must be like postgresql://user:password@host/database, its password percent-encoded"
            )
        self._parameters: dict[str, Any] = _CONNECTION | given
        self._connection = self._connect()
        with self._transaction():
            self._migrate()

    def close(self) -> None:
        self._connection.close()

    def store(self, deliveries: Sequence[Delivery]) -> Counter[str]:
        """Store all or nothing, and count the outcomes: stored, repeated, erased or rejected."""
        with self._transaction():
            return self._store_apart(deliveries)

    def _store_apart(self, deliveries: Sequence[Delivery]) -> Counter[str]:
        """Should PostgreSQL refuse an event, halve the batch until that one stands alone."""
        try:
            with self._connection.transaction():
                return self._write(deliveries)
        except _EVENTS_FAULT as error:
            if half := len(deliveries) // 2:
                return self._store_apart(deliveries[:half]) + self._store_apart(deliveries[half:])
            return self._write([deliveries[0]._replace(content=InputError(f"PostgreSQL: {type(error).__name__}"))])

    def _write(self, deliveries: Sequence[Delivery]) -> Counter[str]:
        events = [(_as_json(d.content), d.timestamp_ms) for d in deliveries if isinstance(d.content, Event)]
        rejects = [
            (d.topic, d.partition, d.offset, str(d.content)) for d in deliveries if isinstance(d.content, InputError)
        ]
        outcomes = Counter("rejected" for _ in rejects)
        with self._connection.cursor() as cursor:
            if events:
                cursor.executemany(_STORE, events, returning=True)
                outcomes.update(outcome for result in cursor.results() for (outcome,) in result)
            for reject in rejects:
                log.warning("rejected %s, partition %d, offset %d: %s", *reject)
                cursor.execute(_REJECT, reject)
        return outcomes

    def _connect(self) -> psycopg.Connection[Any]:
        try:
            return psycopg.connect(**self._parameters, autocommit=True)
        except psycopg.Error as error:
            raise DatabaseAway(f"cannot connect to PostgreSQL: {str(error).splitlines()[0]}") from None

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        """PostgreSQL's messages can quote the data, so only an error's class is passed on."""
        if self._connection.closed:
            self._connection = self._connect()
        try:
            with self._connection.transaction():
                # A frozen sink must not hold its locks against the one that takes over its partitions.
                self._connection.execute("SET LOCAL idle_in_transaction_session_timeout = '60s'")
                yield
        except psycopg.Error as error:
            self.close()
            is_passing = isinstance(error, psycopg.OperationalError | psycopg.errors.IdleInTransactionSessionTimeout)
            if is_passing:
                raise DatabaseAway(f"PostgreSQL failed with {type(error).__name__}") from None
            raise CorefError(
                f"PostgreSQL refused with {type(error).__name__}; check that it takes writes, that the sink's role "
                "owns the schema coref or may create it, and that its tables are unaltered"
            ) from None

    def _migrate(self) -> None:
        execute = self._connection.execute
        if self._connection.info.parameter_status("server_encoding") != "UTF8":
            raise CorefError("the database must have the encoding UTF8, or some transcripts cannot be stored")
        execute("SELECT pg_advisory_xact_lock(hashtext('stream-coref schema'))")  # sinks may start together
        [(has_schema, has_tables)] = execute("SELECT to_regnamespace('coref'), to_regclass('coref.schema_versions')")
        [(version,)] = execute("SELECT max(version) FROM coref.schema_versions") if has_tables else [(0,)]
        if version > SCHEMA_VERSION:
            raise CorefError(f"the database has schema version {version}; upgrade stream-coref to write to it")
        if not has_schema:  # IF NOT EXISTS would need the right to create it, even where it exists
            execute("CREATE SCHEMA coref")
        for step in range(version + 1, SCHEMA_VERSION + 1):
            for script in sorted((files(__package__) / "sql" / str(step)).iterdir(), key=lambda script: script.name):
                execute(script.read_bytes())
            execute("INSERT INTO coref.schema_versions VALUES (%s)", [step])


def _as_json(event: Event) -> str:
    """The event, with a form beside each mention and a name beside each label."""

    def as_fields(part: Any) -> dict[str, Any]:
        fields = {name: getattr(part, name) for name in part.__dataclass_fields__}
        if isinstance(part, Mention):
            fields["form"] = topics.form_of(part)
        if isinstance(part, ResolvedMention | Chain):
            fields["name"] = topics.name_of(part.label)
        return fields

    return json.dumps(event, default=as_fields, ensure_ascii=False)
