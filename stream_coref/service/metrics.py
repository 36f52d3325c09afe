"""Prometheus metrics. Every label value is a fixed word, a topic's name or a partition's number."""

from typing import get_args

from prometheus_client import Counter, Gauge, Histogram

from stream_coref.events import ResolvedClause, Status
from stream_coref.service.messages import Reason

CLAUSES = Counter("stream_coref_clauses", "Clauses resolved")
MENTIONS = Counter("stream_coref_mentions", "Mentions found", ["status"])
LINKS = Counter("stream_coref_links", "Links found")
CLOSED = Counter("stream_coref_dialogs_closed", "Dialogs whose chains were published", ["reason"])
DEAD_LETTERS = Counter("stream_coref_dead_letters", "Dead letters sent, repeats included", ["reason"])
FORWARDED = Counter("stream_coref_forwarded_events", "Events that had to be sent on to their dialog's partition")
REBALANCES = Counter("stream_coref_rebalances", "Rebalances that this worker took part in")
OPEN_DIALOGS = Gauge("stream_coref_open_dialogs", "Dialogs that are open in this worker")
READY = Gauge("stream_coref_ready", "1 while the worker has recovered its partitions and is serving them")
LAG = Gauge("stream_coref_lag_records", "Records that are waiting", ["topic", "partition"])
LATENCY = Histogram(
    "stream_coref_latency_seconds",
    "From a record's timestamp until its results are journalled and on their way",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
)

# A series that starts at zero lets `increase` see its first event.
_MENTIONS_BY_STATUS = {status: MENTIONS.labels(status) for status in get_args(Status)}
for _reason in get_args(Reason):
    DEAD_LETTERS.labels(_reason)


def count_clause(clause: ResolvedClause) -> None:
    CLAUSES.inc()
    LINKS.inc(len(clause.links))
    for mention in clause.mentions:
        _MENTIONS_BY_STATUS[mention.status].inc()
