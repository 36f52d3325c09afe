"""A worker process from start to exit."""

import asyncio
import gc
import logging
import os
import signal
import sys
from typing import NoReturn

from stream_coref.api import load
from stream_coref.formats.aliases import read_aliases
from stream_coref.service import metrics
from stream_coref.service.encoding import Encoder
from stream_coref.service.health import serve_health
from stream_coref.service.logs import log_as_json
from stream_coref.service.resolving import Tools
from stream_coref.service.settings import WorkerSettings
from stream_coref.service.topics import explaining_failure, prepare_topics
from stream_coref.service.worker import Worker

_STOP_SECONDS = 25  # Kubernetes waits 30

log = logging.getLogger(__name__)


def load_tools(settings: WorkerSettings) -> Tools:
    resolver = load(
        settings.model,
        scorer=settings.scorer,
        attention=settings.attention,
        clustering=settings.clustering,
        aliases=read_aliases(settings.aliases) if settings.aliases else None,
    )
    resolver.open("warm-up").close()  # clustering imports its libraries now, and not while calls wait
    return Tools(resolver, Encoder(settings))


def serve(settings: WorkerSettings) -> NoReturn:
    """Run until SIGTERM or SIGINT (exit status 0) or a failure (1)."""
    log_as_json(settings.log_level)
    for name in settings.unknown_variables():
        log.warning("%s is not a setting of the worker", name)
    tools = load_tools(settings)
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    with explaining_failure(settings):
        partitions = loop.run_until_complete(prepare_topics(settings))
    status = loop.run_until_complete(_run(settings, tools, partitions))
    os._exit(status)  # after a failure, Faust's consumer thread would keep the process alive


async def _run(settings: WorkerSettings, tools: Tools, partitions: int) -> int:
    worker = Worker(settings, tools, partitions)
    serve_health(settings.http_host, settings.http_port, {"/live": worker.is_live, "/ready": worker.is_ready})
    metrics.READY.set_function(worker.is_ready)
    sys.setswitchinterval(0.001)  # or a clause waits 5 ms for a thread that is clustering, several times over
    gc.freeze()  # the libraries and the model need no collecting
    gc.set_threshold(700, 10, 1000)  # a full collection halts every call and finds little, so let it be rare

    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    running = asyncio.create_task(worker.run())
    await asyncio.wait([running, asyncio.create_task(stop.wait())], return_when=asyncio.FIRST_COMPLETED)
    try:
        if running.done():
            running.result()
        await asyncio.wait_for(worker.stop(), _STOP_SECONDS)
    except Exception:
        log.exception("the worker failed; what it had not committed will be read again")
        return 1
    log.info("stopped")
    return 0
