import re
import time
from contextlib import closing
from itertools import chain

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stream_coref.analytics.calls import Call
from stream_coref.analytics.database import Database, Delivery
from stream_coref.analytics.published import read_event
from stream_coref.errors import CorefError
from stream_coref.outputs.calls import gather_calls
from stream_coref.outputs.offsets import offsets_only
from stream_coref.outputs.rows import COLUMNS, mention_rows
from tests.analytics import samples
from tests.analytics.postgres import dump, query
from tests.analytics.samples import HOSTILE, erased, kettle_call, scripted
from tests.support import ROOT


def deliver(events, at=1000):
    return [Delivery("topic", 0, offset, at, read_event(event)) for offset, event in enumerate(events)]


def store(url, *calls, at=1000):
    with closing(Database(url)) as database:
        return database.store(deliver(chain(*calls), at))


def test_the_views_answer_their_questions(url):
    other = scripted("call-2", ("customer", "My Blue Kettle hums, it does.", {"My Blue Kettle": "e1", "it": "e1"}))
    store(url, kettle_call(), other)

    assert query(url, "SELECT dialog_id, topics FROM coref.call_topics ORDER BY 1") == [
        ("call-1", ["blue kettle", "box"]),  # neither the customer nor "today"
        ("call-2", ["blue kettle"]),
    ]
    assert query(url, "SELECT name, calls, mentions, pronouns FROM coref.top_entities") == [
        ("blue kettle", 2, 5, 2),
        ("box", 1, 1, 0),
    ]
    assert query(
        url, "SELECT rewrite FROM coref.entity_utterances WHERE name = 'blue kettle' ORDER BY dialog_id, clause"
    ) == [
        ("I ordered a blue kettle today.",),
        ("Has a blue kettle arrived for you?",),
        ("And the thing leaks.",),
        ("My Blue Kettle hums, My Blue Kettle does.",),
    ]
    timeline = "SELECT step, start_ms, said, subtask, confidence FROM coref.entity_timeline"
    assert query(url, f"{timeline} WHERE dialog_id = 'call-1' AND name = 'blue kettle' ORDER BY step") == [
        (1, 0, "a blue kettle", "opening", None),
        (2, 4000, "it", "details", 0.875),
        (3, 12000, "the thing", "details", None),
    ]


def test_an_open_call_has_its_live_entities_until_the_chains_come_in_parts(url):
    *live, chains = kettle_call()
    thing = "SELECT entity, live_entity FROM coref.mentions WHERE text = 'the thing'"
    store(url, live)
    assert query(url, thing) == [("e5", "e5")]
    assert query(url, "SELECT topics, ended_at FROM coref.call_topics") == [(["blue kettle", "box"], None)]

    pieces = [whole | {"mentions": [mention]} for whole in chains["chains"] for mention in whole["mentions"]]
    store(url, [chains | {"id": f"part-{number}", "chains": [piece]} for number, piece in enumerate(pieces)])
    assert query(url, thing) == [("e2", "e5")]
    assert query(url, "SELECT entity, mentions FROM coref.entities WHERE is_final ORDER BY 1") == [
        ("e1", 2), ("e2", 3), ("e3", 1), ("e4", 1),
    ]  # fmt: skip


def test_the_database_and_the_page_agree_on_real_output(url, resolver):
    calls = samples.resolve_all(resolver)
    assert store(url, *calls) == {"stored": sum(map(len, calls))}
    for events in calls:
        call = Call(events[0]["dialog_id"])
        for event in events:
            call.add(read_event(event))
        sizes = {chain["entity"]: len(chain["mentions"]) for chain in events[-1]["chains"]}
        assert (
            dict(query(url, "SELECT entity, mentions FROM coref.entities WHERE dialog_id = %s", call.dialog_id))
            == sizes
        )
        [(topics,)] = query(url, "SELECT topics FROM coref.call_topics WHERE dialog_id = %s", call.dialog_id)
        assert topics == call.draw().summary["topics"][:5]


def test_the_mention_rows_are_those_of_the_files(url, resolver):
    calls = samples.resolve_all(resolver)
    store(url, *calls)
    columns = [column for column in COLUMNS if column != "version"]
    stored = query(url, "SELECT {} FROM coref.mention_rows".format(", ".join(f'"{column}"' for column in columns)))
    written = [tuple(map(row.get, columns)) for call in gather_calls(chain(*calls)) for row in mention_rows(call)]
    assert sorted(stored, key=repr) == sorted(written, key=repr)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=st.lists(st.tuples(st.integers(1, 9), st.integers(0, 9)), min_size=2, max_size=8))
def test_batching_and_redelivery_change_no_row(url, steps):
    events = [*kettle_call("a"), *kettle_call("b"), erased("a"), *scripted("b", ("agent", "Hello again", {}))]
    deliveries = deliver(events)

    def rows_after(batches):
        with closing(Database(url)) as database:
            query(url, "TRUNCATE coref.calls, coref.erasures CASCADE")
            for batch in batches:
                database.store(batch)
        return dump(url)

    batches, at = [], 0
    for forward, back in steps:
        batches.append(deliveries[at : at + forward])
        at = max(0, at + forward - back)
    assert rows_after([*batches, deliveries[at:]]) == rows_after([deliveries])


def test_an_erased_dialog_leaves_nothing_and_stays_away(url):
    store(url, kettle_call("kept"))
    before = dump(url)
    call = kettle_call("+44 20 7946 0000")
    store(url, call[2:], at=1000)
    store(url, [erased("+44 20 7946 0000")], at=2000)
    assert "stored" not in store(url, call[2:], at=3000)  # published again
    assert "stored" not in store(url, call, at=1000)  # read again, from further back than before
    after = dump(url)
    assert after | {"erasures": [], "erased_events": []} == before
    assert "7946" not in repr(after)


def test_an_erased_id_is_free_for_a_new_call(url):
    old = [*kettle_call(), erased("call-1")]
    store(url, old, scripted("call-1", ("agent", "Hello again", {})), old)
    assert query(url, "SELECT text FROM coref.clauses") == [("Hello again",)]


def test_a_clause_in_parts_is_one_clause(url):
    store(url, samples.in_parts(kettle_call("parts")), kettle_call("whole"))
    rows = "SELECT occurrence, clause, text, entity, status FROM coref.mention_rows WHERE dialog_id = %s ORDER BY 2, 3"
    assert query(url, rows, "parts") == query(url, rows, "whole")


def test_a_later_call_under_the_same_id_overwrites_nothing(url):
    later = scripted("call-1", ("customer", "The lamp, it broke.", {"The lamp": "e2", "it": "e2"}))
    store(url, kettle_call(), later, kettle_call())
    assert query(url, "SELECT occurrence, topics FROM coref.call_topics ORDER BY 1") == [
        (1, ["blue kettle", "box"]),
        (2, ["lamp"]),
    ]


def test_markup_quotes_and_nul_stay_text_and_offsets_hold(url):
    store(url, samples.hostile_call())
    assert query(url, "SELECT dialog_id, speaker, text FROM coref.clauses WHERE clause = 0") == [
        (HOSTILE, HOSTILE, f"\N{GRINNING FACE}\N{REPLACEMENT CHARACTER} {HOSTILE} broke")
    ]
    cut = 'SELECT substr(c.text, start + 1, "end" - start) FROM coref.mentions JOIN coref.clauses AS c'
    assert query(url, f"{cut} USING (dialog_id, occurrence, clause) ORDER BY clause") == [(HOSTILE,), ("it",)]


def test_events_without_text_keep_their_structure(url):
    store(url, map(offsets_only, kettle_call()))
    assert query(url, "SELECT mentions, label FROM coref.entities WHERE entity = 'e2'") == [(3, None)]
    assert query(url, "SELECT topics FROM coref.call_topics") == [([],)]


def test_an_event_that_postgresql_refuses_is_set_aside_alone(url):
    deliveries = deliver(kettle_call())
    deliveries.insert(3, deliver(kettle_call("far future"))[0]._replace(offset=99, timestamp_ms=2**62))
    with closing(Database(url)) as database:
        assert database.store(deliveries) == {"stored": len(deliveries) - 1, "rejected": 1}
    assert query(url, "SELECT * FROM coref.rejected") == [("topic", 0, 99, "PostgreSQL: DatetimeFieldOverflow")]


def test_a_newer_schema_is_left_alone(url):
    store(url)
    query(url, "INSERT INTO coref.schema_versions VALUES (99)")
    with pytest.raises(CorefError, match="schema version 99; upgrade"):
        Database(url)


def test_a_role_needs_no_more_than_a_schema_of_its_own(url):
    query(url, "CREATE ROLE writer LOGIN")
    with pytest.raises(CorefError, match="InsufficientPrivilege"):
        Database(f"{url}?user=writer")
    query(url, "CREATE SCHEMA coref AUTHORIZATION writer")
    assert store(f"{url}?user=writer", kettle_call())["stored"]


def test_a_database_that_cannot_hold_all_text_is_refused(postgres):
    with pytest.raises(CorefError, match="UTF8"):
        Database(postgres.create_database("ENCODING 'LATIN1'"))


@pytest.mark.parametrize(
    "url", ["hunter2", "postgresql://me:x@hunter2@127.0.0.1/db", "postgresql://me:hunter2%@127.0.0.1"]
)
def test_a_malformed_url_is_not_quoted(url):
    with pytest.raises(CorefError, match="must be like") as caught:
        Database(url)
    assert "hunter2" not in str(caught.value)


def test_the_manuals_sql_runs(url):
    store(url, kettle_call(), at=int(1000 * time.time()))
    blocks = re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / "analytics.md").read_text(encoding="utf-8"), re.DOTALL)
    for statement in "".join(blocks).split(";\n")[:-1]:
        assert query(url, statement) != []
    assert query(url, "SELECT FROM coref.calls") == []
