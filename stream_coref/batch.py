"""Resolves whole calls, in this process or on all cores. The events and their order are the same either way."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

from stream_coref import wire
from stream_coref.api import Resolver
from stream_coref.errors import CorefError, InputError
from stream_coref.events import Input
from stream_coref.formats.calls import Call
from stream_coref.formats.items import Fault, Fields

Result = Fields | Fault  # an event as it reads in JSON, or why an input gave none

_UTTERANCES_PER_WORKER = 1000  # with fewer, a worker takes longer to start than it saves
_UTTERANCES_PER_TASK = 100
_TASKS_PER_WORKER = 4  # in flight; this bounds memory when the output is read slowly

_resolver: Resolver  # in a worker


def resolve_stream(resolver: Resolver, events: Iterable[tuple[str, Input] | Fault]) -> Iterator[Result]:
    """Resolve events, each given with its place, as they come. Dialogs still open at the end are ended."""
    stream = resolver.stream()
    for event in events:
        if isinstance(event, Fault):
            yield event
            continue
        try:
            yield from map(wire.to_fields, stream.feed(event[1]))
        except InputError as error:
            yield Fault(event[0], str(error))
    yield from map(wire.to_fields, stream.finish())


def count_workers(utterances: int, calls: int) -> int:
    """As many as there are cores and work for. One means this process alone."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, calls, utterances // _UTTERANCES_PER_WORKER))


def resolve_calls(load: Callable[[], Resolver], calls: Iterable[Call], workers: int) -> Generator[Result, None, None]:
    """`load` makes each process's resolver, so it must be picklable."""
    if workers == 1:
        resolver = load()
        for call in calls:
            yield from resolve_stream(resolver, call.events)
        return
    # Spawned, since neither SQLite nor a progress bar's thread survives a fork.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (load,))
    running: deque[Future[list[Result]]] = deque()
    try:
        for task in _share_out(calls):
            running.append(pool.submit(_work, task))
            if len(running) >= _TASKS_PER_WORKER * workers:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    except BrokenExecutor:
        raise CorefError("a worker died, perhaps for lack of memory; try fewer --jobs") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _share_out(calls: Iterable[Call]) -> Iterator[list[Call]]:
    task: list[Call] = []
    for call in calls:
        task.append(call._replace(original=None))
        if sum(len(call.events) for call in task) >= _UTTERANCES_PER_TASK:
            yield task
            task = []
    if task:
        yield task


def _start_worker(load: Callable[[], Resolver]) -> None:
    global _resolver
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer
    threading.Thread(target=_die_with_parent, daemon=True).start()
    _resolver = load()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(calls: list[Call]) -> list[Result]:
    return [result for call in calls for result in resolve_stream(_resolver, call.events)]
