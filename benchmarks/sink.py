"""How fast one sink stores events from Kafka in PostgreSQL, and how fast the views then answer."""

import argparse
import tempfile
import time
from pathlib import Path

import stream_coref
from benchmarks.features import SHORT, add_sizes
from benchmarks.measuring import print_table, timed
from stream_coref.analytics.database import Database
from tests.analytics.commands import Topic
from tests.analytics.postgres import Postgres, query
from tests.analytics.samples import many_calls
from tests.broker import Broker

QUESTIONS = {
    "The latest 50 calls' topics": "SELECT * FROM coref.call_topics ORDER BY started_at DESC LIMIT 50",
    "The top 20 entities of all calls": "SELECT * FROM coref.top_entities LIMIT 20",
    "Every utterance about one name": "SELECT * FROM coref.entity_utterances WHERE name = 'invoice'",
    "One call's timelines": "SELECT * FROM coref.entity_timeline WHERE dialog_id = 'call-0'",
}


def time_storing(topic, url, events, prefix):
    """Seconds from the first event's publication until the last call is stored whole."""
    events = [event | {name: prefix + event[name] for name in ("id", "dialog_id")} for event in events]
    ended = "SELECT count(*) FROM coref.calls WHERE ended_at IS NOT NULL"
    wanted, started = query(url, ended)[0][0] + sum(e["type"] == "chains" for e in events), time.perf_counter()
    topic.publish(events)
    while query(url, ended)[0][0] < wanted:
        time.sleep((time.perf_counter() - started) / 30)
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_sizes(parser)
    options = parser.parse_args()

    resolver, clauses = stream_coref.load(), options.calls * options.clauses
    sizes = {
        "warm-": (1, SHORT),
        "short-": (1, SHORT),
        "long-": (1, options.long),
        "": (options.calls, options.clauses),
    }
    with tempfile.TemporaryDirectory() as folder, Broker(folder) as broker, Postgres(fsync=True) as postgres:
        url, topic = postgres.create_database(), Topic(broker.address).create()
        Database(url).close()
        with topic.run("sink", database_url=url, log=Path(folder, "sink.log")):
            _, short, long, many = (
                time_storing(topic, url, many_calls(resolver, *size), prefix) for prefix, size in sizes.items()
            )
        query(url, "VACUUM ANALYZE")
        [(size,)] = query(url, "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables")
        answers = [
            {"Question": question, "Rows": len(query(url, sql)), "ms": round(1000 * timed(query, url, sql))}
            for question, sql in QUESTIONS.items()
        ]
    row = {
        f"{SHORT}-clause call, ms": 1000 * short,
        f"{options.calls:,} calls, clauses/s": clauses / many,
        f"{options.long:,}-clause call, clauses/s": options.long / long,
        "Bytes a clause, with indexes": round(size / (clauses + options.long + 2 * SHORT)),
    }
    print_table([row])
    print_table(answers)


if __name__ == "__main__":
    main()
