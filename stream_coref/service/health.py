"""Serves /metrics, /live and /ready from a thread of its own, so that they answer however busy the worker is."""

import logging
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import ThreadingHTTPServer

from prometheus_client import MetricsHandler

from stream_coref.errors import CorefError
from stream_coref.service.settings import PREFIX

log = logging.getLogger(__name__)


def serve_health(host: str, port: int, checks: dict[str, Callable[[], bool]]) -> None:
    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                super().do_GET()
            elif path in checks:
                self.send_response(HTTPStatus.OK if checks[path]() else HTTPStatus.SERVICE_UNAVAILABLE)
                self.send_header("Content-Length", "0")
                self.end_headers()
            else:
                self.send_error(HTTPStatus.NOT_FOUND)

    try:
        server = ThreadingHTTPServer((host, port), Handler)
    except OSError as error:
        raise CorefError(
            f"cannot serve metrics on {host}:{port}: {error.strerror}; set {PREFIX}HTTP_PORT (0 takes any free port)"
        ) from None
    threading.Thread(target=server.serve_forever, name="health", daemon=True).start()
    log.info("metrics and health checks are on %s:%d", host, server.server_port)
