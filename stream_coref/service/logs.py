"""One JSON object a line on standard error. An exception's message may quote a transcript, so only its type and its
frames are logged, unless it comes from Kafka's clients, from the system or from us."""

import json
import logging
import traceback
from datetime import UTC, datetime

from aiokafka.errors import KafkaError
from confluent_kafka import KafkaException

from stream_coref.errors import CorefError

_QUIET_SECONDS = 10


def describe(error: BaseException) -> str:
    if isinstance(error, KafkaError | KafkaException):
        return str(error)  # it begins with its type
    return f"{type(error).__name__}: {error}" if isinstance(error, CorefError | OSError) else type(error).__name__


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if isinstance(record.args, tuple):
            record.args = tuple(describe(arg) if isinstance(arg, BaseException) else arg for arg in record.args)
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage().partition("\n")[0],  # asyncio and Faust go on to print objects
        }
        if record.exc_info and (error := record.exc_info[1]):
            entry["error"] = describe(error)
            entry["frames"] = [f"{f.filename}:{f.lineno} {f.name}" for f in traceback.extract_tb(error.__traceback__)]
        return json.dumps(entry)


class _Unrepeated(logging.Filter):
    """While a broker is away, Kafka's clients report each attempt to reach it, dozens a second."""

    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[tuple[str, int, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        line = (record.pathname, record.lineno, record.levelno)
        if record.name.startswith(("aiokafka", "librdkafka")) and record.created < self._quiet_until.get(line, 0):
            return False
        self._quiet_until[line] = record.created + _QUIET_SECONDS
        return True


def log_as_json(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    handler.addFilter(_Unrepeated())
    logging.basicConfig(level=max(logging.WARNING, logging.getLevelNamesMapping()[level]), handlers=[handler])
    logging.getLogger("stream_coref").setLevel(level)
    logging.getLogger("stream_coref.service.driver").setLevel(logging.WARNING)  # Faust logs under its subclasses
    logging.getLogger("mode.timers").setLevel(logging.ERROR)  # it reports each late timer, which a busy core causes
    logging.captureWarnings(True)
