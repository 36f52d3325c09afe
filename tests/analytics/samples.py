"""Invented calls, and events written by hand."""

from hashlib import blake2b
from itertools import cycle, islice

from stream_coref import wire
from tests.support import ROOT, play

HOSTILE = """</script><!--<img src=x onerror=alert(1)>"'); DROP TABLE coref.calls; -- =SUM(A1) %s $mode \\u0000 &amp;"""

CALLS = {
    "call-1042": (ROOT / "examples" / "call.txt").read_text(encoding="utf-8").splitlines(),
    "call-1043": [
        "Customer: My router keeps dropping the connection.",
        "Agent: Have you restarted it?",
        "Customer: Twice. An engineer came on Monday and he changed the cable.",
        "Agent: Then I will send you a new router. It should arrive tomorrow.",
    ],
    "call-1044": [
        "Agent: Thanks for calling. What can I do for you?",
        "Customer: My daughter has lost her debit card.",
        "Agent: When did she last use it?",
        "Customer: On Friday, at the station.",
        "Agent: I have blocked the card, and she will get a new one this week.",
    ],
    "call-1045": [
        "Customer: I got an invoice yesterday and it looks wrong.",
        "Agent: What does it say?",
        "Customer: There is a late fee on it, but I paid on time.",
        "Agent: You did. I will remove the fee and send the invoice again.",
        "Customer: Thank you.",
        "Agent: You are welcome. Goodbye.",
    ],
    "call-1046": [
        "Customer: I would like to move my flight to Lisbon.",
        "Agent: When does it leave?",
        "Customer: It leaves on Sunday. My sister booked it.",
        "Agent: Is she travelling too?",
        "Customer: No, only me.",
    ],
    "call-1047": [
        "Customer: The washing machine you delivered will not spin.",
        "Agent: Does it show an error code?",
        "Customer: No, it only hums.",
        "Agent: The transit bolts may still be in. They are on the back.",
    ],
    "call-1048": [
        "Customer: I am still waiting for my parcel.",
        "Agent: The driver left it with a neighbour.",
        "Customer: Did he say which one?",
    ],
}


def resolve(resolver, dialog_id, lines):
    dialog = resolver.open(dialog_id)
    events = [event for clause in play(dialog, *lines) for event in clause.events]
    return [wire.to_fields(event) for event in (*events, dialog.close())]


def resolve_all(resolver):
    return [resolve(resolver, dialog_id, lines) for dialog_id, lines in CALLS.items()]


def many_calls(resolver, count, clauses):
    """The events of `count` calls. Five are resolved, from the lines of `CALLS`, and repeated under new ids."""
    lines = [line for call in CALLS.values() for line in call]
    calls = [resolve(resolver, "call", islice(cycle(lines), 7 * skip, 7 * skip + clauses)) for skip in range(5)]
    for number in range(count):
        for event in calls[number % len(calls)]:
            yield event | {"dialog_id": f"call-{number}", "id": f"{number}-{event['id']}"}


def scripted(dialog_id, *clauses, labels=None, merged=None, ended=True):
    """Events that owe nothing to the model.

    A clause is (speaker, text, mentions); `mentions` maps words to their entity, which they link to if it is known.
    An entity's label is its first mention, unless `labels` has one. The chains rename the entities in `merged`.
    """
    events, mentioned = [], {}

    def add(type_, **fields):
        id_ = blake2b(repr((dialog_id, events, fields)).encode(), digest_size=12).hexdigest()
        events.append({"type": type_, "version": 1, "id": id_, "dialog_id": dialog_id} | fields)

    def describe(entity):
        label = (labels or {}).get(entity, mentioned[entity][0]["text"])
        return {"entity": entity, "label": label, "type": "time" if label == "today" else "object"}

    for number, (speaker, text, mentions) in enumerate(clauses):
        resolved, edits, rewrite = [], [], text
        for words, entity in mentions.items():
            start = text.index(words)
            mention = {"clause": number, "start": start, "end": start + len(words), "text": words, "kind": "np"}
            chain = mentioned.setdefault(entity, [])
            chain.append(mention)
            if len(chain) > 1:
                add("link", mention=mention, antecedent=chain[-2], entity=entity, confidence=0.875)
                if words == "it":
                    edits.append({"start": start, "end": start + 2, "text": chain[0]["text"], "antecedent": chain[0]})
                    rewrite = text.replace("it", chain[0]["text"], 1)
            resolved.append(mention | describe(entity) | {"status": "linked" if len(chain) > 1 else "new"})
        said = {"clause": number, "speaker": speaker, "text": text, "start_ms": 4000 * number, "rewrite": rewrite}
        stack = ["service", "details"] if number else ["opening"]
        add("clause", **said, mentions=resolved, edits=edits, task_stack=stack, focus=[*mentions.values()][-1:])
    if ended:
        chains = {}
        for entity, mentions in mentioned.items():
            final = (merged or {}).get(entity, entity)
            chains.setdefault(final, describe(final) | {"mentions": []})["mentions"] += mentions
        add("chains", reason="end", chains=[*chains.values()])
    return events


def kettle_call(dialog_id="call-1", **options):
    return scripted(
        dialog_id,
        ("customer", "I ordered a blue kettle today.", {"I": "e1", "a blue kettle": "e2", "today": "e3"}),
        ("agent", "Has it arrived for you?", {"it": "e2", "you": "e1"}),
        ("customer", "Yes, but the box was wet.", {"the box": "e4"}),
        ("customer", "And the thing leaks.", {"the thing": "e5"}),
        labels={"e1": "customer"},
        merged={"e5": "e2"},
        **options,
    )


def erased(dialog_id):
    return {"type": "erased", "version": 1, "id": f"{dialog_id}-erased", "dialog_id": dialog_id}


def in_parts(events):
    """Each clause in two parts, as the service cuts one that is too large for Kafka."""
    for event in events:
        if event["type"] != "clause":
            yield event
            continue
        for part, share in enumerate((slice(1), slice(1, None))):
            lists = {"mentions": event["mentions"][share], "edits": event["edits"][share]}
            yield event | lists | {"id": f"{event['id']}.{part}", "part": part, "parts": 2}


def hostile_call():
    return scripted(
        HOSTILE,
        (HOSTILE, f"\N{GRINNING FACE}\0 {HOSTILE} broke", {HOSTILE: "e1"}),
        ("agent", "\N{FLAG IN HOLE}\N{GRINNING FACE} Was it new?", {"it": "e1"}),
    )
