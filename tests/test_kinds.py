"""Kinds of reference that coreference tools are known to get wrong, from raw text with the shipped model.

In a line, [words|1] marks a mention: equal numbers must end in one chain, and different ones must not.
"""

import re
from itertools import combinations

import pytest

KINDS = {
    "I and you": ["customer: [I|1] forgot [my pin|2].", "agent: [I|3] can reset [it|2] for [you|1]."],
    "a name joins its speaker": ["agent: [Mr Okafor|1], can you hear me?", "customer: Yes, [I|1] can."],
    "a verb antecedent": ["agent: I could [cancel the order|1].", "customer: Yes, please do [that|1]."],
    "code points": ["customer: 🙄🙄 [my tablet|1] froze", "agent: When did [it|1] freeze?"],
    "blank clauses": ["customer: I bought [a sofa|1].", "agent: ", "customer: …", "agent: Was [it|1] delivered?"],
    "one noun, two things": [
        "customer: [The June invoice|1] was right.",
        "customer: [The July invoice|2] is too high.",
        "agent: I will check [it|2].",
    ],
    "gender": ["customer: [Mrs Adair|1] spoke to [Mr Lund|2].", "customer: [He|2] promised [her|1] a refund."],
    "a plural for two things": ["customer: I ordered [a desk and a chair|1].", "customer: [They|1] never came."],
    "pleonastic it": ["customer: [My boiler|1] is noisy.", "agent: [It|2] seems that [it|1] needs a service."],
    "recogniser text": ["customer: uh so [my daughter|1] lost [her card|2]", "agent: ok did [she|1] report [it|2]"],
    "equal placeholders": ["agent: Hi, [this|1] is [[PII]|1].", "customer: Hello, I'm [[PII]|2] and my line is down."],
}

REWRITES = {
    "possessive": ["customer: Tomas called yesterday.", "customer: His modem is broken.", "Tomas's modem is broken."],
    "nested": [
        "customer: My colleague Rhea has a problem.",
        "customer: Her laptop never arrived.",
        "customer: It was sent on Friday.",
        "Rhea's laptop was sent on Friday.",
    ],
    "capital and article": ["customer: I returned a toaster.", "customer: It was broken.", "The toaster was broken."],
    "the speaker's side": [
        "customer: My router is down.",
        "agent: It looks like it needs a reset.",
        "It looks like your router needs a reset.",
    ],
}
MARK = re.compile(r"\[(\[?[^|\[]+)\|(\d)\]")


@pytest.mark.parametrize("kind", KINDS)
def test_chains(resolver, kind):
    dialog, marks = resolver.open("x"), []
    for number, line in enumerate(KINDS[kind]):
        speaker, marked = line.split(": ", 1)
        dialog.add(speaker, MARK.sub(r"\1", marked))
        marks += [((number, len(MARK.sub(r"\1", marked[: m.end()]))), m[2]) for m in MARK.finditer(marked)]
    chains = [{(mention.clause, mention.end) for mention in chain.mentions} for chain in dialog.close()]
    for (a, entity), (b, other) in combinations(marks, 2):
        assert any({a, b} <= chain for chain in chains) == (entity == other), (a, b)


@pytest.mark.parametrize("kind", REWRITES)
def test_rewrites(resolver, kind):
    *lines, expected = REWRITES[kind]
    dialog = resolver.open("x")
    assert [dialog.add(*line.split(": ", 1)) for line in lines][-1].rewrite == expected
