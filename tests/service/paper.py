"""A worker on paper: the service's logic with lists for topics and a clock that the test sets. It needs no broker."""

import json

from stream_coref import wire
from stream_coref.service.encoding import Encoder
from stream_coref.service.intake import Intake
from stream_coref.service.messages import Arrival, InputRecord, Place
from stream_coref.service.partition import Partition
from stream_coref.service.resolving import Tools
from stream_coref.service.settings import WorkerSettings


class PaperWorker:
    def __init__(self, resolver, **settings):
        self.now = 0.0
        self.log, self.changelog, self.output, self.dead_letters = [], [], [], []
        self.committed = 0
        self.restart(resolver, **settings)

    def restart(self, resolver, **settings):
        """Lose all memory, recover from the changelog, and go back to the committed offset."""
        self.settings = WorkerSettings(**settings)
        self.intake = Intake(self.settings, 1)
        self.partition = Partition(self.settings, Tools(resolver, Encoder(self.settings)), self.now)
        for offset, change in enumerate(self.changelog):
            self.partition.recover(offset, change)
        self.position = self.committed

    def append(self, value, key=None, headers=()):
        if isinstance(value, dict):
            value, key = json.dumps(value).encode(), key or value["dialog_id"].encode()
        place = Place(self.settings.input_topic, 0, len(self.log))
        self.log.append(InputRecord(place, key, value or b"", dict(headers), 0))

    def send(self, *values, key=None):
        for value in values:
            self.append(value, key)
        self.work()

    def work(self, until=None):
        while self.position < (len(self.log) if until is None else until):
            record = self.log[self.position]
            self.position += 1
            read, ending = self.intake.read(record, self.now), None
            if isinstance(read, Arrival):
                read, ending = self.partition.handle(read, record.place)
            self._deliver(read)
            if ending:
                self._deliver(
                    ending.dialog.publish_chains(ending, ending.transcript.close(ending.reason, ending.place))
                )

    def commit(self):
        self.committed = self.position

    def wait(self, seconds, *, work=True):
        self.now += seconds
        while self.partition.has_alarm_due(self.now):
            self._deliver(self.partition.ring_alarms(self.now, self.committed))
        if work:
            self.work()

    def events(self, type):
        return [event for event in map(wire.decode, dict.fromkeys(self.output)) if event["type"] == type]

    def texts(self):
        return [event["text"] for event in self.events("clause")]

    def reasons(self):
        return [dict(letter.headers)["reason"].decode() for letter in self.dead_letters]

    def rows(self):
        """What compaction would leave of the changelog."""
        return [value for value in {key: value for key, value, _ in self.changelog}.values() if value is not None]

    def _deliver(self, messages):
        self.changelog += self.partition.journal.take_unsent()
        for message in messages:
            if message.to == "input":
                self.append(message.value, message.key, message.headers)
            elif message.to == "output":
                self.output.append(message.value)
            else:
                self.dead_letters.append(message)
