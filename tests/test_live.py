"""Properties that hold for any dialog, under every scorer."""

from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import stream_coref
from stream_coref.api import Dialog
from stream_coref.core.rewriting import apply_edits
from stream_coref.events import Clause, End
from stream_coref.models.scorers import SCORERS
from stream_coref.wire import encode_event

PHRASES = [
    *("I ordered a lamp.", "Has it arrived?", "my wife said she paid for them", "That's fine.", "okay", "It's 55 12"),
    *("Her parcel and the receipt came", "they're closed", "[PII]", "I can refund the fee", "um, it, it", "😡", "..."),
]
texts = st.lists(st.sampled_from(PHRASES) | st.text(max_size=12), max_size=4).map(" ".join)
dialogs = st.lists(st.tuples(st.sampled_from(["agent", "customer", "Sam"]), texts), min_size=1, max_size=8)


@cache
def load(scorer):
    return stream_coref.load(scorer=scorer)


def finish(dialog, lines):
    events = [event for line in lines for event in dialog.add(*line).events]
    return [encode_event(event) for event in (*events, dialog.close())]


@pytest.mark.parametrize("scorer", SCORERS)
class TestEveryScorer:
    @given(lines=dialogs, data=st.data())
    def test_restoring_after_any_clause_changes_nothing(self, scorer, lines, data):
        cut = data.draw(st.integers(0, len(lines)))
        dialog = load(scorer).open("d")
        for line in lines[:cut]:
            dialog.add(*line)
        restored = load(scorer).restore(dialog.snapshot())
        assert finish(restored, lines[cut:]) == finish(dialog, lines[cut:])
        assert restored.snapshot() == dialog.snapshot()

    @given(lines=dialogs, data=st.data())
    def test_replaying_with_any_of_the_traces_changes_nothing(self, scorer, lines, data):
        engine, successor = load(scorer).new_engine("d"), load(scorer).new_engine("d")
        for speaker, text in lines:
            engine.add(Clause(dialog_id="d", speaker=speaker, text=text))
            successor.replay(engine.records[-1], engine.trace() if data.draw(st.booleans()) else None)
        assert finish(Dialog(successor), lines) == finish(Dialog(engine), lines)

    @given(lines=dialogs, others=dialogs)
    def test_other_dialogs_change_nothing(self, scorer, lines, others):
        stream, events = load(scorer).stream(), []
        for number, (speaker, text) in enumerate(lines):
            stream.feed(Clause(dialog_id="other", speaker="agent", text=others[number % len(others)][1]))
            events += stream.feed(Clause(dialog_id="d", speaker=speaker, text=text))
        events += stream.feed(End(dialog_id="d"))
        assert [encode_event(event) for event in events] == finish(load(scorer).open("d"), lines)

    @given(lines=dialogs)
    def test_events_agree_with_the_text_and_each_other(self, scorer, lines):
        dialog = load(scorer).open("d")
        clauses = [dialog.add(*line) for line in lines]
        chained = [mention for chain in dialog.close() for mention in chain.mentions]
        links = [link for clause in clauses for link in clause.links]
        for mention in (*chained, *(link.antecedent for link in links)):
            assert mention.text == lines[mention.clause][1][mention.start : mention.end] != ""
        for link in links:
            assert (link.antecedent.clause, link.antecedent.end) <= (link.mention.clause, link.mention.start)
            assert link.mention in chained
            assert 0 <= link.confidence <= 1
        for clause in clauses:
            assert clause.rewrite == apply_edits(clause.text, clause.edits)
            assert sum(mention.status == "linked" for mention in clause.mentions) == len(clause.links)
        ids = [event.id for clause in clauses for event in clause.events]
        assert len(set(ids)) == len(ids)
        assert len(set(chained)) == len(chained)
