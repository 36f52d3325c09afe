import pytest

from stream_coref.core.rewriting import apply_edits
from tests.core.scripted import Scripted

REWRITES = {
    "article": ("c: I sent back [a fan|1].", "c: [It|1] was noisy.", "The fan was noisy."),
    "demonstrative": ("c: [This charger|1] is dead.", "a: Unplug [it|1].", "Unplug the charger."),
    "mine becomes yours": ("c: [My boiler|1] is off.", "a: Restart [it|1].", "Restart your boiler."),
    "yours becomes mine": ("a: I found [your order|1].", "c: Cancel [it|1].", "Cancel my order."),
    "mine stays mine": ("c: [My boiler|1] is off.", "c: I hate [it|1].", "I hate my boiler."),
    "ours becomes yours": ("c: [Our line|1] is down.", "a: I will test [it|1].", "I will test your line."),
    "name keeps its capital": ("c: [Marta|1 person] rang.", "a: I know [her|1].", "I know Marta."),
    "possessive": ("c: [Marta|1 person] rang.", "c: [[Her|1] card|2] is lost.", "Marta's card is lost."),
    "plural possessive": ("c: I called [the movers|1].", "c: [[Their|1] van|2] broke.", "The movers' van broke."),
    "nested": (
        "c: [My brother Tom|1 person] moved.",
        "c: [[His|1] bill|2] is late.",
        "a: I can see [it|2].",
        "I can see Tom's bill.",
    ),
    "best name of the chain": (
        "c: I have [a red bike|1].",
        "a: Is [the bike|1] new?",
        "c: No, [it|1] is old.",
        "No, the red bike is old.",
    ),
    "coordination": ("c: I bought [a desk and a chair|1].", "c: [They|1] broke.", "The desk and the chair broke."),
    "relative clause": ("c: About [the coat that I bought|1].", "a: Is [it|1] torn?", "Is the coat torn?"),
    "disfluency": ("c: i lost [the the uh spare key|1]", "a: where was [it|1]", "where was the spare key"),
    "is": ("c: I have [a voucher|1].", "a: [It|1]'s valid.", "The voucher is valid."),
    "has": ("c: I have [a voucher|1].", "a: [It|1]'s been used.", "The voucher has been used."),
    "will": ("c: I need [two seats|1 object].", "a: [They|1]'ll cost more.", "The two seats will cost more."),
    "they for one firm": ("c: I rang [the bank|1].", "c: [They|1] are closed.", "The bank is closed."),
    "question about one firm": (
        "c: I like [the hotel|1].",
        "c: Do [they|1] have a pool?",
        "Does the hotel have a pool?",
    ),
    "no apostrophe": ("c: i got [a bill|1]", "c: [thats|1] wrong", "the bill is wrong"),
}

LEFT_ALONE = {
    "doubtful link": ("c: I have [a fan|1].", "c: [It|1?] is loud."),
    "verb phrase": ("a: I can [waive the fee|1 vp].", "c: Please do [that|1]."),
    "non-referring": ("c: I have [a fan|1].", "a: [It|0] seems so."),
    "reflexive": ("c: I have [a router|1].", "c: And turned [itself|1] off."),
    "only pronouns": ("c: [They|1] rang.", "c: [They|1] were rude."),
    "placeholder": ("c: I spoke to [****|1].", "c: [He|1] was rude."),
    "would repeat itself": ("c: I want [the Ritz|1].", "a: Is [it|1] the Ritz?"),
}


@pytest.mark.parametrize("case", REWRITES)
def test_rewrite(resolver, case):
    *lines, expected = REWRITES[case]
    dialog = Scripted(resolver)
    clause = [dialog.say(line) for line in lines][-1]
    assert clause.rewrite == expected == apply_edits(clause.text, clause.edits)


@pytest.mark.parametrize("case", LEFT_ALONE)
def test_pronoun_is_left_alone(resolver, case):
    dialog = Scripted(resolver)
    clause = [dialog.say(line) for line in LEFT_ALONE[case]][-1]
    assert (clause.rewrite, clause.edits) == (clause.text, ())


def test_label_is_the_most_telling_name_so_far(resolver):
    dialog = Scripted(resolver)
    lines = [
        "c: [She|1] rang.",
        "c: I mean [my sister|1 person].",
        "c: Ask for [Anna Berg|1 person].",
        "c: [She|1] knows.",
    ]
    labels = [next(m.label for m in dialog.say(line).mentions if m.text not in ("I", "my")) for line in lines]
    assert labels == ["She", "my sister", "Anna Berg", "Anna Berg"]
