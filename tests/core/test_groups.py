from stream_coref import wire
from stream_coref.outputs.offsets import offsets_only
from tests.core.scripted import Scripted


def test_a_plural_for_two_things_names_its_members_and_keeps_them_apart(resolver):
    call = Scripted(resolver)
    [lamp] = call.say("customer: [A lamp|1] came.").mentions
    [rug] = call.say("agent: So did [a rug|2].").mentions
    first = call.say("customer: [They|3+1+2] are broken.")
    later = call.say("agent: Send [them|3] back.")
    for clause, status in ((first, "new"), (later, "linked")):
        [group] = clause.mentions
        assert (group.status, group.label, group.members) == (status, "A lamp and a rug", (lamp.entity, rug.entity))
        assert clause.rewrite == clause.text
    assert [chain.label for chain in call.engine.close("end")] == ["A lamp", "a rug", "A lamp and a rug"]
    assert offsets_only(wire.to_fields(first))["mentions"][0]["members"] == [lamp.entity, rug.entity]
    assert wire.decode_snapshot(wire.encode_snapshot("test", call.engine.records))[1] == call.engine.records


def test_groups_of_groups_cost_no_more_than_their_label(resolver):
    call = Scripted(resolver)
    call.say("customer: [A lamp|1] and [a rug|2] came.")
    for number in range(3, 60):
        [group] = call.say(f"agent: [They|{number}+{number - 1}+{number - 2}] broke.").mentions
    assert len(group.label) <= 120
