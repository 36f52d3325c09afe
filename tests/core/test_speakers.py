from tests.support import play


def entity(clause, text):
    return next(mention.entity for mention in clause.mentions if mention.text == text)


def test_you_before_the_other_has_spoken(resolver):
    first, second = play(resolver.open("x"), "agent: Can I help you?", "customer: I hope so.")
    assert entity(first, "you") == entity(second, "I") != entity(first, "I")


def test_after_a_transfer_the_new_agent_addresses_the_customer(resolver):
    clauses = play(
        resolver.open("x"),
        "customer: I am stuck.",
        "agent: I will transfer you.",
        "agent 2: I can help you.",
        "customer: Can you?",
    )
    assert entity(clauses[2], "you") == entity(clauses[0], "I")
    assert entity(clauses[3], "you") == entity(clauses[2], "I") != entity(clauses[1], "I")


def test_a_speaker_without_a_name_is_labelled_by_role(resolver):
    dialog = resolver.open("x")
    play(dialog, "customer: I am waiting.", "agent: I hear you.")
    assert [chain.label for chain in dialog.close()] == ["customer", "agent"]
