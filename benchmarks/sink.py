"""How fast one sink drains a backlog from Kafka into PostgreSQL, and how fast the views then answer."""

import argparse
import tempfile
import time
from pathlib import Path

import stream_coref
from benchmarks.measuring import print_table, timed
from stream_coref.analytics.database import Database
from tests.analytics.commands import Topic, wait_until
from tests.analytics.postgres import Postgres, query
from tests.analytics.samples import many_calls
from tests.broker import Broker

QUESTIONS = {
    "The latest 50 calls' topics": "SELECT * FROM coref.call_topics ORDER BY started_at DESC LIMIT 50",
    "The top 20 entities of all calls": "SELECT * FROM coref.top_entities LIMIT 20",
    "Every utterance about one name": "SELECT * FROM coref.entity_utterances WHERE name = 'invoice'",
    "One call's timelines": "SELECT * FROM coref.entity_timeline WHERE dialog_id = 'call-0'",
}


def drain(broker, url, events, calls, log):
    """The seconds from the sink's first stored call to its last, and the events stored between."""

    def count(rows):
        return query(url, f"SELECT count(*) FROM coref.{rows}")[0][0]

    topic = Topic(broker).create()
    topic.publish(events)
    with topic.run("sink", database_url=url, log=log):
        before, started = wait_until(lambda: count("events")), time.perf_counter()
        wait_until(lambda: count("calls WHERE ended_at IS NOT NULL") == calls, seconds=3600)
        return time.perf_counter() - started, count("events") - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=200)
    parser.add_argument("--clauses", type=int, default=100, help="in each call")
    options = parser.parse_args()

    events = list(many_calls(stream_coref.load(), options.calls, options.clauses))
    with tempfile.TemporaryDirectory() as folder, Broker(folder) as broker, Postgres(fsync=True) as postgres:
        url = postgres.create_database()
        Database(url).close()
        seconds, stored = drain(broker.address, url, events, options.calls, Path(folder, "sink.log"))
        query(url, "VACUUM ANALYZE")
        [(size,)] = query(url, "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables")
        clauses = options.calls * options.clauses

        answers = [
            {"Question": question, "Rows": len(query(url, sql)), "ms": round(1000 * timed(query, url, sql))}
            for question, sql in QUESTIONS.items()
        ]
    row = {
        "Calls": options.calls,
        "Clauses": clauses,
        "Events a second": round(stored / seconds),
        "Clauses a second": round(stored / seconds * clauses / len(events)),
        "Bytes a clause, with indexes": round(size / clauses),
    }
    print_table([row])
    print_table(answers)


if __name__ == "__main__":
    main()
