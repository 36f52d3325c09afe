"""The report, in Chromium."""

import io
import re
import zlib
from base64 import b64decode
from itertools import chain

import pytest
from playwright.sync_api import expect

from stream_coref.analytics.report import write_report
from stream_coref.outputs.offsets import offsets_only
from tests.analytics import samples
from tests.analytics.samples import HOSTILE, erased, kettle_call, scripted

LAMP_CALL = scripted("call-2", ("customer", "The lamp, it broke.", {"The lamp": "e1", "it": "e1"}))


@pytest.fixture
def show(page, tmp_path):
    def show(*calls, fragment=""):
        with (tmp_path / "report.html").open("w", encoding="ascii") as file:
            write_report(chain(*calls), file)
        page.goto((tmp_path / "report.html").as_uri() + fragment)

    return show


def test_it_shows_chains_links_and_rewrites_and_loads_nothing(page, show):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    show(kettle_call(), LAMP_CALL)
    expect(page.locator("#calls .topics")).to_have_text(["blue kettle · box", "lamp"])
    expect(page.locator('.mention[data-number="1"]')).to_have_text(["a blue kettle", "it", "the thing"])
    expect(page.locator(".rewrite")).to_have_text(["Has a blue kettle arrived for you?"])

    it = page.locator("#clause-1 .mention").first
    assert it.evaluate("element => getComputedStyle(element, '::after').content") == '"1"'  # not by colour alone
    it.hover()
    expect(page.get_by_role("tooltip")).to_contain_text("Refers to a blue kettle in clause 0")
    expect(page.get_by_role("tooltip")).to_contain_text("88%")
    page.get_by_role("button", name="Rewrites").click()
    expect(page.locator(".rewrite")).to_be_hidden()
    assert requests == [page.url]


def test_the_keyboard_does_everything(page, show):
    show(kettle_call(), LAMP_CALL)
    expect(page.locator("#stack li")).to_have_text(["opening"])
    page.keyboard.press("End")
    expect(page.locator("#stack li")).to_have_text(["service", "details"])
    expect(page.locator("#focus .clipped")).to_have_text(["a blue kettle"])  # "the thing", as the chains have it
    for key in ("ArrowUp", "ArrowUp", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_accessible_description(
        "1 a blue kettle object Refers to a blue kettle in clause 0 Confidence 88%"
    )
    page.keyboard.press("Enter")
    expect(page.locator(".pinned")).to_have_count(3)
    page.keyboard.press("Escape")
    expect(page.locator(".pinned")).to_have_count(0)
    expect(page.get_by_role("tooltip")).to_be_hidden()

    page.keyboard.press("]")
    expect(page.locator("h1")).to_have_text("call-2")
    page.keyboard.type("/Box")
    expect(page.locator("#calls .topics")).to_have_text(["box · blue kettle"])
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("call-1")


def test_markup_stays_text_and_offsets_are_code_points(page, show):
    show(samples.hostile_call(), LAMP_CALL)
    expect(page.locator(".mention")).to_have_text([HOSTILE, "it"])
    page.locator(".mention").last.hover()
    for selector in ("h1", "#calls b", ".speaker", ".rewrite ins", "#callout q", "#chains .clipped", "#focus .clipped"):
        assert page.locator(selector).first.text_content() == HOSTILE
    expect(page.locator("#calls li")).to_have_count(2)
    expect(page.locator("img")).to_have_count(0)


def test_nested_and_crossing_mentions_leave_the_text_whole(page, show):
    text = "My aunt's cat sat down"
    show(scripted("call", ("customer", text, {"My aunt's cat": "e1", "My aunt": "e2", "My": "e3", "cat sat": "e4"})))
    expect(page.locator(".said")).to_have_text(text)
    expect(page.locator(".mention .mention .mention")).to_have_text(["My"])


def test_real_output_reads_as_it_was_said_and_rewritten(page, show, resolver):
    events = samples.resolve_all(resolver)[0]
    clauses = [event for event in events if event["type"] == "clause"]
    show(events)
    expect(page.locator(".said")).to_have_text([clause["text"] for clause in clauses])
    expect(page.locator(".rewrite")).to_have_text([clause["rewrite"] for clause in clauses if clause["edits"]])


def test_events_without_text_show_their_offsets(page, show):
    show(map(offsets_only, kettle_call()))
    expect(page.locator('.mention[data-entity="e2"]')).to_have_text(["10–23", "4–6", "4–13"])
    expect(page.locator("#chains")).to_contain_text("Entity e2")


def test_dark_mode_follows_the_system_and_the_switch(page, show):
    page.emulate_media(color_scheme="dark")
    show(kettle_call())
    expect(page.locator("main")).to_have_css("background-color", "rgb(23, 26, 34)")
    page.get_by_role("button", name="Dark", pressed=True).click()
    expect(page.locator("main")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_phone_gets_one_column_and_a_drawer(page, show):
    page.set_viewport_size({"width": 360, "height": 700})
    show(samples.hostile_call(), LAMP_CALL)
    expect(page.locator("#calls")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="Calls").click()
    page.get_by_role("button", name="call-2").click()
    expect(page.locator("h1")).to_have_text("call-2")
    expect(page.locator("#calls")).to_be_hidden()


def test_interleaved_open_and_same_named_calls_are_all_there(page, show):
    first, again = kettle_call(), scripted("call-1", ("agent", "Hello again", {}), ended=False)
    show(first[:3], LAMP_CALL, first[2:], again, fragment="#call=call-1+(2)")
    expect(page.locator("#calls b")).to_have_text(["call-1", "call-2", "call-1 (2)"])
    expect(page.locator("#calls .muted")).to_have_text(["4 clauses", "1 clause", "open"])
    expect(page.locator(".said")).to_have_text(["Hello again"])


def test_an_empty_report_says_so(page, show):
    show()
    expect(page.locator("main")).to_contain_text("This report holds no calls.")


def test_an_erased_call_leaves_no_trace():
    file = io.StringIO()
    write_report([*kettle_call("gone-1"), *LAMP_CALL, erased("gone-1")], file)
    packed = re.findall(r'<script type="text/plain" id="[^"]+">([^<]+)', file.getvalue())
    content = b"".join(zlib.decompress(b64decode(data)) for data in packed).decode() + file.getvalue()
    assert "The lamp, it broke." in content
    assert "kettle" not in content
    assert "gone-1" not in content


def test_the_middle_of_a_long_call_is_reached_and_explained(page, show):
    filler = [("agent", f"Still checking, step {number}.", {}) for number in range(300)]
    lamp, it = ("customer", "My lamp broke.", {"My lamp": "e1"}), ("agent", "Was it new?", {"it": "e1"})
    show(scripted("long", lamp, *filler, it, *filler))
    page.locator("#clause-0 .mention").focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#clause-301 .mention")).to_be_in_viewport()
    expect(page.get_by_role("tooltip")).to_be_in_viewport()
    expect(page.get_by_role("tooltip")).to_contain_text("Refers to My lamp in clause 0")
