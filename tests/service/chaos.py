"""`make chaos`: send calls through workers that are killed, frozen and replaced, and compare with the library.

The last line gives the counts, and the exit status the verdict.
"""

import argparse
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import stream_coref
from tests.broker import Broker
from tests.service.calls import make_calls, say
from tests.service.cluster import Cluster, library_output

MARKER = "xyzzy"
PARTITIONS = 6
PATIENT = {"session_seconds": 4, "gap_wait_seconds": 3600, "idle_seconds": 3600}  # no wait runs out by accident
HASTY = {"session_seconds": 4, "gap_wait_seconds": 1, "idle_seconds": 1}


@dataclass
class Plan:
    """Records as (value, options for the producer), in chunks between which the faults strike."""

    calls: list
    chunks: list = field(default_factory=list)
    last_ends: list = field(default_factory=list)
    abandoned: set = field(default_factory=set)
    poison: int = 0


def make_plan(dialogs, clauses, chunks, rng):
    plan = Plan(make_calls(dialogs, clauses))
    timed = []
    for number, (*said, end) in enumerate(plan.calls):
        name = end["dialog_id"]
        for seq, clause in enumerate(said):
            clause.update([{"seq": seq}, {"seq": seq, "id": f"u{seq}"}, {"id": f"u{seq}"}, {}][number % 4])
        route = {0: {"partition": rng.randrange(PARTITIONS)}, 1: {"key": None, "partition": 0}}.get(number % 5, {})
        start = rng.uniform(0, 0.8)  # about a quarter of the calls are open at once
        times = sorted(start + rng.uniform(0, 0.2) for _ in range(clauses + 1))
        timed += [(when, clause, route) for when, clause in zip(times, said, strict=False)]
        if number % 11 == 0:
            plan.abandoned.add(name)
        elif number % 11 == 1:
            plan.last_ends.append((end, route))
        else:
            timed.append((times[-1], end, route))
            if not route and number % 3 == 0:
                timed.append((times[-1] + 1e-9, say(name, f"A late {MARKER}."), route))
                plan.poison += 1
    timed.sort(key=lambda entry: entry[0])
    for n in range(chunks):
        records = [entry[1:] for entry in timed[n * len(timed) // chunks : (n + 1) * len(timed) // chunks]]
        poison = [f'{{"text": "{MARKER}'.encode(), b"\x82" + MARKER.encode(), say("long", f"{MARKER} " * 5000)]
        plan.poison += len(poison)
        plan.chunks.append(disturb(records, poison, rng))
    return plan


def disturb(records, poison, rng):
    """Send some numbered clauses early and some clauses twice, and mix in the poison."""
    placed = [(rng.uniform(0, len(records)), value, {"partition": rng.randrange(PARTITIONS)}) for value in poison]
    for position, (event, route) in enumerate(records):
        is_early = "seq" in event and rng.random() < 0.2
        placed.append((position - is_early * rng.uniform(0, 500), event, route))
        if event.keys() & {"seq", "id"} and rng.random() < 0.1:
            placed.append((position + rng.uniform(0, 500), event, route))
    return [entry[1:] for entry in sorted(placed, key=lambda entry: entry[0])]


class Storm:
    def __init__(self, cluster, broker, rng, deadline):
        self.cluster, self.broker, self.rng, self.deadline = cluster, broker, rng, deadline
        self.done = Counter()
        self.settings = PATIENT
        self.running = []

    def wait(self, condition, pause=0.1):
        while not condition():
            if time.monotonic() > self.deadline:
                raise TimeoutError
            for worker in [worker for worker in self.running if worker.process.poll() is not None]:
                print(f"a worker exited by itself: {worker.log.read_text().splitlines()[-1:]}", flush=True)
                self.done["exits"] += 1
                self.running.remove(worker)
                self.start()
            time.sleep(pause)

    def wait_for_clauses(self, count):
        self.wait(lambda: self.cluster.count("clause") >= count)

    def send(self, records):
        for value, options in records:
            self.cluster.produce(value, **options)
        self.cluster.send()

    def start(self):
        self.running.append(self.cluster.start_worker(wait=False, **self.settings))

    def pick(self):
        """A worker that is at work."""
        self.wait(lambda: any(worker.get("/ready") is not None for worker in self.running))
        ready = [worker for worker in self.running if worker.get("/ready") is not None] or self.running
        self.running.remove(worker := self.rng.choice(ready))
        return worker

    def kill(self):
        self.pick().stop()
        self.start()

    def join(self):
        self.start()

    def leave(self):
        self.done["unclean leaves"] += self.pick().stop(signal.SIGTERM) != 0

    def restart_broker(self):
        self.broker.stop()
        self.broker.start()

    def run(self, plan, faults):
        due = 0
        self.start()
        self.start()
        frozen = None
        for chunk, clauses, fault in zip(plan.chunks, count_clauses(plan), faults, strict=True):
            self.send(chunk)
            if frozen:  # the others have taken over, and are ahead of it when it wakes
                self.wait_for_clauses(due + 0.7 * clauses)
                time.sleep(PATIENT["session_seconds"] + 2)
                frozen.process.send_signal(signal.SIGCONT)
                self.running.append(frozen)
                frozen = None
            self.wait_for_clauses(due + clauses * self.rng.uniform(0.1, 0.6))
            due += clauses
            if fault == "freeze":
                (frozen := self.pick()).process.send_signal(signal.SIGSTOP)
            else:
                getattr(self, fault)()
            self.note(fault)
        self.wait_for_clauses(due)

        ended = self.cluster.count("end")
        self.send(plan.last_ends)
        self.kill_all_when(lambda: self.cluster.count("end") > ended, "kill during close")
        self.settings = HASTY
        for _ in range(len(self.running)):
            self.running.pop(0).stop(signal.SIGTERM)
            self.start()
        self.kill_all_when(lambda: self.cluster.count("idle"), "kill during time-out")

    def kill_all_when(self, condition, name):
        self.wait(condition, pause=0.005)
        victims, self.running = self.running, []
        for worker in victims:
            worker.stop()
            self.start()
            self.note(name)

    def note(self, fault):
        self.done[fault] += 1
        print(
            f"{fault}: {self.cluster.count('clause')} clauses and {self.cluster.count('chains')} chains are out",
            flush=True,
        )


def count_clauses(plan):
    """How many clauses each chunk brings that are neither repeats nor poison."""
    genuine = {id(event) for call in plan.calls for event in call[:-1]}
    return [len(genuine & {id(value) for value, _ in chunk}) for chunk in plan.chunks]


def expect(plan):
    expected = library_output(stream_coref.load(), (event for call in plan.calls for event in call))
    endings = {f'"dialog_id":"{name}","reason":"end"'.encode() for name in plan.abandoned}
    return {
        id: value.replace(b'"reason":"end"', b'"reason":"idle"', 1)
        if id.endswith("-chains") and any(ending in value for ending in endings)
        else value
        for id, value in expected.items()
    }


def count_letters(cluster):
    return len({dict(record.headers())["id"] for record in cluster.dead_letters.all()})


def judge(cluster, plan, expected):
    copies = cluster.collect()
    return {
        "lost": len(expected.keys() - copies.keys()),
        "ids with differing copies": sum(len(set(values)) > 1 for values in copies.values()),
        "unlike the library": sum(values[0] != expected.get(id) for id, values in copies.items()),
        "dead letters missing or extra": abs(plan.poison - count_letters(cluster)),
        "logs with text": sum(MARKER in worker.log.read_text() for worker in cluster.workers),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dialogs", type=int, default=500)
    parser.add_argument("--clauses", type=int, default=40, help="in each dialog")
    parser.add_argument("--kills", type=int, default=20, help="besides those during close and time-out")
    parser.add_argument("--seconds", type=int, default=580, help="when to give up")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--logs", type=Path, help="a new folder in which to keep the logs")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    began, rng = time.monotonic(), random.Random(options.seed)
    faults = ["kill"] * options.kills
    for n, fault in enumerate(["join", "freeze", "leave", "restart_broker", "join", "leave"], 1):
        faults.insert(n * (options.kills + 6) // 7, fault)
    plan = make_plan(options.dialogs, options.clauses, len(faults), rng)
    library = ProcessPoolExecutor(1).submit(expect, plan)  # it works while the workers wait out their time-outs

    with tempfile.TemporaryDirectory(prefix="chaos-") as folder, Broker(folder) as broker:
        if options.logs:
            options.logs.mkdir()
        with Cluster(broker.address, options.logs or folder, PARTITIONS) as cluster:
            storm = Storm(cluster, broker, rng, began + options.seconds)
            try:
                storm.run(plan, faults)
                expected = library.result()
                storm.wait(
                    lambda: expected.keys() <= cluster.collect().keys() and count_letters(cluster) >= plan.poison
                )
            except TimeoutError:
                storm.done["time-outs of this run"] += 1
                expected = library.result()
            for worker in storm.running:
                worker.stop(signal.SIGTERM)
            while not cluster.output.is_at_end():
                cluster.collect()
            faults_found = judge(cluster, plan, expected)
            repeats = sum(len(values) - 1 for values in cluster.copies.values())

    failed = any(faults_found.values()) or storm.done["time-outs of this run"] or storm.done["unclean leaves"]
    print(", ".join(f"{count} {name}" for name, count in storm.done.items()))
    print(
        f"{'FAILED' if failed else 'passed'} in {time.monotonic() - began:.0f} s: "
        f"{options.dialogs * options.clauses} clauses, {len(expected)} events, {repeats} repeats, "
        f"{plan.poison} poison; " + ", ".join(f"{count} {name}" for name, count in faults_found.items())
    )
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
