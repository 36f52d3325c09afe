"""The outputs of `resolve`, on events that owe nothing to the model's choices."""

import io

import pytest
from rich.console import Console

from stream_coref import wire
from stream_coref.cli.writing import write
from stream_coref.outputs.terminal import show_live
from tests.analytics.samples import scripted
from tests.cli.test_resolve import unpack_report
from tests.core.scripted import Scripted


@pytest.mark.parametrize("output", ["text", "jsonl", "csv", "vcon", "html"])
def test_a_plural_for_two_things_keeps_its_label(resolver, capfd, output):
    call = Scripted(resolver)
    said = ["a: [A lamp|1] came.", "b: So did [a rug|2].", "a: [They|3+1+2] are broken.", "b: Send [them|3] back."]
    events = [*(event for line in said for event in call.say(line).events), call.engine.close("end")]
    write(map(wire.to_fields, events), output, {}, offsets_only=False, live=False)
    written = capfd.readouterr().out
    assert "A lamp and a rug" in (unpack_report(written.encode()) if output == "html" else written)


def test_live_text_numbers_a_split_chain_as_its_mentions_were():
    mentions = [{"a rug": "e4", "the mat": "e4.2", "a fan": "e42"}] * 2
    console = Console(file=io.StringIO())
    show_live(scripted("d", *(("agent", "a rug, the mat, a fan", own) for own in mentions))[-1:], console)
    listed = [line.split("  ")[-2].strip() for line in console.file.getvalue().splitlines() if "×2" in line]
    assert listed == ["4 a rug", "4 the mat", "42 a fan"]
