from hypothesis import given
from hypothesis import strategies as st

from stream_coref.core.ordering import ClauseQueue
from stream_coref.events import Clause


def clause(**fields):
    return Clause(dialog_id="d", speaker="agent", text="", **fields)


@given(st.permutations([*range(8), *range(0, 8, 2)]))
def test_shuffled_and_repeated_clauses_come_out_once_and_in_order(arrivals):
    queue = ClauseQueue()
    assert [due.seq for seq in arrivals for due in queue.offer(clause(seq=seq))] == list(range(8))
    assert not queue.held


def test_a_clause_that_comes_after_its_gap_was_given_up_is_kept():
    queue = ClauseQueue()
    assert queue.offer(clause(seq=1)) == []
    assert [due.seq for due in queue.flush() + queue.offer(clause(seq=0)) + queue.offer(clause(seq=2))] == [1, 0, 2]


def test_repeats_are_known_by_id_and_never_by_text():
    queue = ClauseQueue()
    offers = [clause(id="a"), clause(id="a"), clause(), clause()]
    assert [len(queue.offer(offer)) for offer in offers] == [1, 0, 1, 1]
