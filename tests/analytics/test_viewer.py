"""`stream-coref view` as a process, between a real Kafka and Chromium."""

import re
import time
from contextlib import contextmanager
from http.client import HTTPConnection

import msgpack
import pytest
from playwright.sync_api import expect

from stream_coref.analytics.viewer import check_exposure
from stream_coref.errors import CorefError
from tests.analytics.commands import Topic, wait_until
from tests.analytics.samples import HOSTILE, erased, hostile_call, kettle_call

TOKEN = "a-token-of-some-length"


@pytest.fixture
def topic(broker):
    return Topic(broker).create()


@pytest.fixture
def view(topic, tmp_path):
    @contextmanager
    def view(**settings):
        log = tmp_path / "view.log"
        with topic.run("view", "--port", 0, log=log, **settings) as viewer:
            yield wait_until(lambda: re.search(r"http://(127\.0\.0\.1:\d+)/", log.read_text()))[1]
            viewer.terminate()
            assert viewer.wait(120) == 0
        assert "kettle" not in log.read_text()
        assert TOKEN not in log.read_text()

    return view


def status(address, path, **headers):
    connection = HTTPConnection(address, timeout=120)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        connection.close()
        return response.status


def test_the_page_follows_a_call_from_its_start_to_its_erasure(page, topic, view):
    call = kettle_call()
    topic.publish(kettle_call("yesterday"), timestamp_ms=int(1000 * (time.time() - 86_400)))
    topic.publish(call[:1])
    with view() as address:
        page.goto(f"http://{address}/")
        expect(page.get_by_role("status")).to_have_text("Live")
        expect(page.locator(".said")).to_have_text(["I ordered a blue kettle today."])
        expect(page.locator("#calls b")).to_have_text(["call-1"])
        expect(page.locator("#stack li")).to_have_text(["opening"])

        topic.publish([call[0] | {"clause": "kettle"}, *call[:-1]], msgpack.packb)  # a bad record, and a repeat
        expect(page.locator(".said")).to_have_count(4)
        expect(page.locator("#stack li")).to_have_text(["service", "details"])
        expect(page.locator('.mention[data-number="1"]')).to_have_text(["a blue kettle", "it"])

        page.locator("#clause-1 .speaker").click()
        topic.publish(call[-1:])
        expect(page.locator('.mention[data-number="1"]')).to_have_text(["a blue kettle", "it", "the thing"])
        expect(page.locator("#clause-1")).to_be_focused()  # news does not move a reader

        topic.publish([erased("call-1"), *call, *hostile_call()])
        expect(page.locator("#calls b")).to_have_text([HOSTILE])
        assert "kettle" not in page.content()
        page.locator("#calls button").click()
        expect(page.locator(".mention")).to_have_text([HOSTILE, "it"])
    expect(page.get_by_role("status")).to_have_text("Reconnecting")


def test_without_a_token_it_answers_only_to_local_names(view):
    with view() as address:
        for name in ("localhost:8080", "127.0.0.1", "[::1]:80"):
            assert status(address, "/calls", Host=name) == 200
        for name in ("rebound.example", "localhost.example", "127.0.0.1.example:8080", "localhost:x", ""):
            assert status(address, "/calls", Host=name) == 403


def test_with_a_token_no_call_leaves_without_it(page, topic, view):
    topic.publish(kettle_call())
    with view(view_token=TOKEN) as address:
        for path in ("/calls", "/call?id=call-1"):
            assert status(address, path) == 401
            assert status(address, path, Authorization=f"Bearer {TOKEN[:-1]}é") == 401
        assert status(address, "/calls", Authorization=f"Bearer {TOKEN}\0") == 400
        assert status(address, "/calls", Authorization=f"Bearer {TOKEN}", Host="viewer.example") == 200

        page.goto(f"http://{address}/")
        for heading, token in (("needs its token", "wrong"), ("not the token", TOKEN)):
            expect(page.get_by_role("dialog")).to_contain_text(heading)
            page.get_by_label("STREAM_COREF_VIEW_TOKEN").fill(token)
            page.keyboard.press("Enter")
        expect(page.locator(".said")).to_have_count(4)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "viewer.example"])
def test_beyond_loopback_it_needs_a_long_token(host):
    for token in (None, "short"):
        with pytest.raises(CorefError, match="STREAM_COREF_VIEW_TOKEN"):
            check_exposure(host, token)
    check_exposure(host, TOKEN)
