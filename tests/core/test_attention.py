import pytest

from tests.core.scripted import Scripted


def offered_after_a_digression(resolver, attention):
    dialog = Scripted(resolver, attention=attention)
    dialog.say("c: I have [a claim|1].", task_stack=["service"])
    dialog.say("a: Tell me [the code|2].", task_stack=["service", "verify"])
    for speaker in "caca":
        dialog.say(f"{speaker}: Okay.", task_stack=["service", "verify"])
    dialog.say("c: I have [a pin|3].", task_stack=["service", "verify"])
    dialog.say("a: Now, about [it|1].", task_stack=["service"])
    return dialog.scorer.offered


@pytest.mark.parametrize(
    ("attention", "expected"),
    [
        ("stack", ["a claim"]),
        ("cache", ["a pin"]),
        ("combined", ["a claim", "the code", "a pin"]),
        ("all", ["a claim", "the code", "a pin"]),
    ],
)
def test_what_is_available(resolver, attention, expected):
    assert offered_after_a_digression(resolver, attention) == expected


def test_combined_is_bounded_but_recalls_a_repeated_noun(resolver):
    dialog = Scripted(resolver)
    dialog.say("c: I have [a canoe|canoe].")
    for number in range(300):
        dialog.say(f"{'ac'[number % 2]}: Take [item {number}|e{number}].")
    dialog.say("c: Back to [the canoe|canoe].")
    assert "a canoe" in dialog.scorer.offered
    assert len(dialog.scorer.offered) < 70


def test_two_subtasks_of_one_label_stay_apart(resolver):
    dialog = Scripted(resolver, attention="stack")
    dialog.say("c: Use [the old card|1].", task_stack=["service", "payment"])
    dialog.say("a: Fine.", task_stack=["service"])
    dialog.say("a: Which [one|2]?", task_stack=["service", "payment"])
    assert dialog.scorer.offered == []
