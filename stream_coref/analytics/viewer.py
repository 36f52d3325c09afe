"""The live page: a web server over a `Board`, which follows the output topic.

The page asks for the list of calls, and is answered when that has changed. So nothing is queued for a browser, however
slow it is.
"""

import asyncio
import hmac
import logging
import time
from contextlib import suppress
from ipaddress import ip_address

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError

from stream_coref.analytics.board import Board
from stream_coref.analytics.following import Source, open_consumer, read_record
from stream_coref.analytics.page import build_page
from stream_coref.errors import CorefError, InputError

TOKEN_VARIABLE = "STREAM_COREF_VIEW_TOKEN"

_SHORTEST_TOKEN = 16
_LONGEST_POLL = 20  # seconds; proxies commonly give up at 30
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}

log = logging.getLogger(__name__)


async def serve(source: Source, *, host: str, port: int, token: str | None, minutes: int) -> None:
    """Serve the page until cancelled, starting with the events of the last `minutes`."""
    check_exposure(host, token)
    board = Board()
    runner = web.AppRunner(make_app(board, token), access_log=None, shutdown_timeout=0.5)
    logging.getLogger("aiohttp.server").addFilter(_hide_request)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise CorefError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
        log.info("serving http://%s:%d/", f"[{host}]" if ":" in host else host, runner.addresses[0][1])
        async with open_consumer(source, group=None) as consumer:
            await _rewind(consumer, source.topic, minutes)
            await _follow(consumer, board)
    finally:
        await runner.cleanup()


def check_exposure(host: str, token: str | None) -> None:
    if token is None and not _is_loopback(host):
        raise CorefError(f"the page shows transcripts: to listen beyond loopback, set {TOKEN_VARIABLE}")
    if token is not None and (len(token) < _SHORTEST_TOKEN or not all("!" <= letter <= "~" for letter in token)):
        raise CorefError(f"{TOKEN_VARIABLE} needs at least {_SHORTEST_TOKEN} ASCII characters, and no spaces")


def make_app(board: Board, token: str | None) -> web.Application:
    html = build_page(live=True)

    async def page(request: web.Request) -> web.Response:
        return web.Response(text=html, content_type="text/html", headers=_HEADERS)

    async def calls(request: web.Request) -> web.Response:
        if request.query.get("after") == str(board.revision):
            await board.wait_for_news(_LONGEST_POLL)
        state = {"revision": board.revision, "following": board.following, "calls": board.summaries()}
        return web.json_response(state, headers=_HEADERS)

    async def call(request: web.Request) -> web.Response:
        if (transcript := board.transcript(request.query.get("id", ""))) is None:
            raise web.HTTPNotFound(headers=_HEADERS)
        return web.json_response(transcript, headers=_HEADERS)

    app = web.Application(middlewares=[_require_token(token) if token else _require_local_name])
    app.add_routes([web.get("/", page), web.get("/calls", calls), web.get("/call", call)])
    return app


def _require_token(token: str) -> Middleware:
    """The page itself holds no data, and asks for the token."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if request.path != "/" and not hmac.compare_digest(given, f"Bearer {token}".encode()):
            raise web.HTTPUnauthorized(headers={"WWW-Authenticate": "Bearer"})
        return await handler(request)

    return check


@web.middleware
async def _require_local_name(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Any site can point its own name at 127.0.0.1 (DNS rebinding), but its requests still carry that name."""
    try:
        name = request.url.host or ""
    except ValueError:
        name = ""
    if not _is_loopback(name):
        raise web.HTTPForbidden(text=f"Open this page as localhost, or start the viewer with {TOKEN_VARIABLE} set.")
    return await handler(request)


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _hide_request(record: logging.LogRecord) -> bool:
    """aiohttp's error for a malformed request quotes it, and a header could be the token."""
    if record.exc_info and record.exc_info[0]:
        record.msg, record.exc_info = f"{record.msg}: {record.exc_info[0].__name__}", None
    return True


async def _rewind(consumer: AIOKafkaConsumer, topic: str, minutes: int) -> None:
    consumer.subscribe([topic])
    while not consumer.assignment():
        await asyncio.sleep(0.05)
    since = max(0, int(1000 * (time.time() - 60 * minutes)))
    ends = await consumer.end_offsets(consumer.assignment())  # first, so that nothing slips between the two answers
    for partition, found in (await consumer.offsets_for_times(dict.fromkeys(ends, since))).items():
        consumer.seek(partition, found.offset if found else ends[partition])


async def _follow(consumer: AIOKafkaConsumer, board: Board) -> None:
    board.set_following(True)
    while True:
        batches = await consumer.getmany(timeout_ms=5000, max_records=500)
        for records in batches.values():
            for record in records:
                try:
                    board.add(read_record(record), len(record.value))
                except InputError as error:
                    log.warning("skipped partition %d, offset %d: %s", record.partition, record.offset, error)
        board.set_following(bool(batches) or await _answers(consumer, consumer.assignment()))
        await asyncio.sleep(0)  # a backlog must not keep the page waiting


async def _answers(consumer: AIOKafkaConsumer, partitions: set[TopicPartition]) -> bool:
    """A quiet topic and a lost broker look alike until the broker is asked something."""
    with suppress(TimeoutError, KafkaError):
        return bool(await asyncio.wait_for(consumer.end_offsets(partitions), 5))
    return False
