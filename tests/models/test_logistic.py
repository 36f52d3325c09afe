import numpy as np
import pytest

from stream_coref.models.logistic import features
from stream_coref.models.logistic.mentions import MentionList, bucket
from stream_coref.training.papers.logistic import Examples, collect_pairs, score_pairs
from tests.models.marked import marked

EVERYTHING = ["task", "dialog", "basic"]


def list_pairs(dialog, attention="all", scheme="every"):
    pairs = collect_pairs(dialog, ["stack", "cache", "all"])
    numbers = pairs.select(attention, scheme)
    return [(dialog.markables[pairs.antecedents[n]].text, dialog.markables[pairs.anaphors[n]].text) for n in numbers]


def test_pairs_that_disagree_are_not_possible():
    dialog = marked(
        "a: [A lamp|1], [bulbs|2], [a day|3 time], [a son|4 person], [Acme|5 organization] and [what|6].",
        "b: [The shade|7]? [He|4]? [They|5]?",
    )
    assert list_pairs(dialog) == [
        ("A lamp", "The shade"),
        ("a son", "He"),
        ("bulbs", "They"),
        ("Acme", "They"),
    ]


def test_attention_decides_which_pairs_there_are():
    dialog = marked(
        "a #service: [a lamp|1]",
        *["b: yes", "a: well"] * 2,
        "b #service/verify: [a card|2]",
        "a #service: [it|1]",
    )
    found = {name: [a for a, b in list_pairs(dialog, name) if b == "it"] for name in ("stack", "cache", "all")}
    assert found == {"stack": ["a lamp"], "cache": ["a card"], "all": ["a lamp", "a card"]}


@pytest.mark.parametrize(
    ("scheme", "antecedents"),
    [
        ("between", ["it", "a pen"]),
        ("closest", ["a lamp", "a box", "that", "a pen"]),
        ("every", ["a cup", "a lamp", "a box", "it", "that", "a pen"]),
    ],
)
def test_each_scheme_chooses_its_training_pairs(scheme, antecedents):
    dialog = marked("a: [a cup|0] [a lamp|1] [a box|2] [it|1] [that|2] [a pen|3]", "b: [the lamp|1]")
    assert [a for a, b in list_pairs(dialog, scheme=scheme) if b == "the lamp"] == antecedents


def test_features_measure_across_clauses_without_mentions():
    dialog = marked("agent #service: I sent [a lamp|1]", "customer: oh good", "agent #service/pay: so [the lamp|1]")
    mentions = MentionList()
    dialog.observe(mentions.add)
    (pair,) = mentions.pair(dialog.markables[1], dialog.markables)
    values = {name: feature(*pair) for group in features.FEATURE_SETS.values() for name, feature in group.items()}
    expected = {"distance in words": 3, "distance in clauses": 2, "distance in mentions": 1, "distance in turns": 2}
    expected |= {"same head": True, "same form": False, "same speaker": True, "containment": 0}
    expected |= {"same subtask": False, "distance in stack actions": 1, "anaphor stack_depth": 2}
    assert {name: values[name] for name in expected} == expected
    assert [bucket(n) for n in (-1, 4, 5, 7, 8, 16)] == [0, 4, 5, 5, 6, 7]


@pytest.mark.parametrize(("other", "changed"), [("a #chat", "task"), ("a question", "dialog")])
def test_a_feature_set_sees_only_its_own_part_of_the_structure(other, changed):
    plain, varied = (collect_pairs(marked("a: [a lamp|1]", f"{head}: [it|1]"), ["all"]).rows for head in ("a", other))
    assert [name for name in EVERYTHING if (plain != varied)[:, features.find_slots([name])].any()] == [changed]


def test_it_learns_what_only_a_conjunction_of_features_can_tell():
    """Here a link holds when the two speakers' roles are in one order and the turns are one apart, or neither."""
    roles = [("agent", "customer"), ("customer", "agent")]
    cases = [(a, b, gap, (a == "agent") == (not gap)) for a, b in roles for gap in ([], ["x: so"])]
    dialogs = [marked(f"{a}: [a lamp|1]", *gap, f"{b}: [it|{1 if same else 2}]") for a, b, gap, same in cases]
    corpus = [collect_pairs(dialog, ["all"]) for dialog in dialogs]
    classifier = Examples.build(corpus * 500, "all", "every", EVERYTHING).fit()
    chances = np.array([score_pairs(classifier, pairs, "all")[1][0][0] for pairs in corpus])
    assert (chances > 0.5).tolist() == [same for *_, same in cases]
