from math import log
from random import Random

import pytest
from pydantic import ValidationError

from stream_coref.evaluation.metrics import Tally
from stream_coref.models.tree.discourse import Discourse
from stream_coref.models.tree.features import BASELINE, Features, describe_pair
from stream_coref.models.tree.scorer import Tree
from stream_coref.models.tree.usage import Usage
from stream_coref.training.papers.tree import Pair, PairTable, Trial, select_features, tally_links
from stream_coref.training.papers.usage import count_usage
from tests.models.marked import marked

USAGE = Usage(dialogs=10, length=1000, words={"can": (100, 10), "send": (10, 5)}, arguments={"do+R": (1, 3, 0)})


def describe_last(*lines):
    """The features of the last markable's pairs, by the text of the antecedent."""
    dialog, discourse = marked(*lines), Discourse(USAGE)
    dialog.observe(discourse.add)
    pronoun = discourse.find_pronoun(dialog.markables[-1])
    candidates = discourse.find_candidates(pronoun, dialog.markables) if pronoun else []
    return {other.markable.text: describe_pair(discourse, other, pronoun) for other in candidates}


@pytest.mark.parametrize(
    ("pronoun", "candidates"),
    [
        ("she", ["a nurse"]),
        ("they", ["bulbs", "Acme"]),
        ("this", ["Acme", "a lamp"]),
        ("it", ["Acme", "a lamp", "sent a lamp"]),
    ],
)
def test_candidates_agree_and_only_it_and_that_take_verb_phrases(pronoun, candidates):
    lines = "a: [He|0], [a nurse|1 person], [bulbs|2]", "a: [Acme|3 organization] [sent [a lamp|4]|5 vp]."
    assert list(describe_last(*lines, f"b: [{pronoun}|9]")) == candidates


def test_only_the_right_frontier_of_the_last_two_valid_sentences_is_accessible():
    found = describe_last(
        "a: [Too old|1 s]. We [wait|2 vp] and [hope|3 vp]. Oh, okay.",
        "b backchannel: [I see|4 s].",
        "b abandoned: [We could|5 s]",
        "a: [We [call|7 vp]|6 s]!",
        "b: [That|6]",
    )
    assert list(found) == ["hope", "We call", "call"]


def test_disfluent_mentions_are_left_out():
    lines = "a abandoned: [the box|1]", "a: [a lamp|2], uh, [a lamp|2] came", "b: [it|2], [it|2]'s"
    assert {text: pair.wdist for text, pair in describe_last(*lines).items()} == {"a lamp": 2}
    assert not describe_last("a: [a lamp|1]", "b: [it|1], um, it's")


def test_the_features_for_spoken_dialogue():
    pairs = describe_last("a: [We can [send [tea|1]|2 vp]|3 s].", "b backchannel: can", "b: do [that|2]")
    pair, rare = pairs["send tea"], log(1000)
    assert len(pair) == 25
    assert (pair.ante_exp_type, pair.ana_np_pref, pair.ana_vp_pref, pair.ana_s_pref) == ("vp", 0.25, 0.75, 0)
    assert (pair.wdist, pair.sdist, pair.ana_gram_func, pair.ana_case) == (2, 2, "object", "objective")
    assert pair.ante_tfidf == pytest.approx((log(2) + log(10)) / 2)
    assert pair.ante_ic == pytest.approx((log(100) + rare) / 2)
    assert pair.wdist_ic == pytest.approx(log(10) + rare)
    distances = {text: (pair.mdist_3mf3p, pair.mdist_3n) for text, pair in pairs.items()}
    assert distances == {"tea": (1, 1), "send tea": (2, 2), "We can send tea": (2, 3)}


def test_usage_counts_arguments_but_not_pronouns_or_rare_words():
    usage = count_usage([marked("a: want tea, want to pay, do that 4471")] * 3 + [marked("a: Zelda, buy tea")])
    assert usage.arguments == {"want+R": (3, 3, 0)}
    assert (usage.dialogs, usage.words["want"], usage.words["tea"]) == (4, (6, 3), (4, 4))
    assert not {"zelda", "4471"} & usage.words.keys()


def make_table():
    """Pairs that corefer when the antecedent is a near subject."""
    random, plain = Random(0), describe_last("a: [a lamp|1]", "b: [it|1]")["a lamp"]
    rows = [
        plain._replace(
            ante_gram_func=random.choice(["subject", "object", "other"]),
            wdist_ic=random.uniform(0, 40),
            mdist_3mf3p=random.randrange(5),
        )
        for _ in range(600)
    ]
    pairs = [
        Pair(n % 6, n, 0, row.ante_gram_func == "subject" and row.wdist_ic < 20, row) for n, row in enumerate(rows)
    ]
    return pairs, PairTable(pairs, 6)


def test_a_stored_tree_decides_as_it_was_taught():
    pairs, table = make_table()
    tree = Tree.model_validate_json(table.grow(Features._fields).model_dump_json())
    assert [tree.predict(pair.features) > 0.5 for pair in pairs] == [pair.coreferent for pair in pairs]


def test_selection_adds_the_feature_that_helps_and_stops():
    pairs, table = make_table()
    true = {pair.pronoun for pair in pairs if pair.coreferent}

    def attempt(features):
        links = table.cross_validate(features, 3, 0.5)
        found = {pronoun for own in links for pronoun in own}
        return Trial(features, links, Tally(len(found & true), len(true), len(found & true), len(found)))

    assert [step.features for step in select_features(table, attempt)] == [BASELINE, (*BASELINE, "wdist_ic")]


def test_a_dialog_is_never_scored_by_a_tree_that_saw_it():
    pairs, _ = make_table()
    only_in_one = [pair._replace(coreferent=pair.coreferent and pair.dialog == 0) for pair in pairs]
    assert PairTable(only_in_one, 6).cross_validate(Features._fields, 6, 0.0)[0] == {}


def test_muc_counts_against_all_links():
    dialog = marked("a: [a lamp|1] [the lamp|1] [a box|2] [it|1] [it|1] [it|-]")
    assert tally_links(dialog, {3: 0, 4: 3, 5: 2}) == Tally(2, 3, 2, 3)


def test_a_tree_that_would_loop_is_refused():
    with pytest.raises(ValidationError):
        Tree(features=(), nodes=[("wdist", 1.0, 0, 1), 0.5])
