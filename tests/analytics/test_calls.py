"""What the page is given, without a browser."""

import pytest

from stream_coref.analytics.board import Board
from stream_coref.analytics.published import read_event
from stream_coref.analytics.topics import name_of
from tests.analytics.samples import erased, in_parts, kettle_call, scripted


def fill(board, events):
    for event in events:
        board.add(read_event(event), 100)
    return [summary["id"] for summary in board.summaries()]


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("a blue kettle", "blue kettle"),
        ("Um, my  Daughter", "daughter"),
        ("the parcel that you sent", "parcel"),
        ("the cost of repair", "cost of repair"),
        *((label, None) for label in ("It", "that", "we", "a new one", "anything else", "my [NAME]", "", None)),
    ],
)
def test_names(label, name):
    assert name_of(label) == name


def test_the_board_forgets_the_calls_that_were_quiet_longest():
    a, b, c = map(kettle_call, "abc")
    assert fill(Board(max_calls=2), [*a[:2], *b, *a[2:], *c]) == ["c", "a"]
    assert fill(Board(max_bytes=100 * (len(a) + 1)), [*a, *b, *b]) == ["b"]


def test_one_endless_call_stays_within_the_bound():
    board = Board(max_bytes=1000)
    fill(board, scripted("endless", *[("agent", "okay", {})] * 95, ended=False))
    numbers = [clause["number"] for clause in board.transcript("endless")["clauses"]]
    assert len(numbers) <= 10
    assert numbers[-1] == 94


def test_a_later_call_under_the_same_id_takes_its_place():
    board = Board()
    fill(board, [*kettle_call(), *scripted("call-1", ("agent", "Hello again", {}), ended=False)])
    assert [clause["text"] for clause in board.transcript("call-1")["clauses"]] == ["Hello again"]


def test_an_erased_call_stays_away_and_its_id_is_free():
    board = Board()
    assert fill(board, [*kettle_call(), erased("call-1"), *kettle_call()]) == []
    assert fill(board, scripted("call-1", ("agent", "Hello again", {}))) == ["call-1"]


def test_a_clause_in_parts_is_one_clause():
    board = Board()
    fill(board, [*in_parts(kettle_call("parts")), *kettle_call("whole")])
    assert board.transcript("parts") == board.transcript("whole")


def test_a_sentence_becomes_a_mention_when_it_is_referred_to():
    events = scripted(
        "call", ("customer", "Prices rose.", {"Prices rose": "e1"}), ("agent", "I know that", {"that": "e1"})
    )
    first, link, second, _ = events
    board = Board()
    fill(board, [first | {"mentions": []}, link | {"antecedent": link["antecedent"] | {"kind": "s"}}, second])
    [mention] = board.transcript("call")["clauses"][0]["mentions"]
    assert (mention["kind"], mention["entity"]) == ("s", "e1")
    assert board.summaries()[0]["topics"] == []
