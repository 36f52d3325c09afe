"""The deployment files, as far as they can be checked without Docker or Kubernetes."""

import json
import os
import re
import subprocess
import urllib.request
from contextlib import ExitStack, suppress

import jsonschema
import psycopg
import pytest
import yaml
from prometheus_client import REGISTRY

from deploy.generate_schemas import FOLDER, generate
from stream_coref import wire
from stream_coref.service.settings import PREFIX, WorkerSettings
from tests.analytics.postgres import PROGRAMS, Postgres
from tests.broker import Broker, can_start, free_port
from tests.service.calls import lamp_call
from tests.service.cluster import COMMAND, PATIENCE, Worker, wait_until
from tests.service.paper import PaperWorker
from tests.support import ROOT, require


def test_the_schemas_are_up_to_date():
    assert {path.name: path.read_text() for path in FOLDER.iterdir()} == generate(), "python -m deploy.generate_schemas"


@pytest.mark.parametrize("offsets_only", [False, True])
def test_real_events_fit_their_schemas(resolver, offsets_only):
    inputs = [*lamp_call("call", seq=True), {"type": "erase", "dialog_id": "call"}]
    worker = PaperWorker(resolver, offsets_only=offsets_only)
    worker.send(*inputs)
    named = [(f"input-{event.get('type', 'clause')}", event) for event in inputs]
    named += [(f"output-{event['type']}", event) for event in map(wire.decode, worker.output)]
    assert len({name for name, _ in named}) == 7
    for name, event in named:
        schema = json.loads((FOLDER / f"{name}.json").read_text())
        jsonschema.validate(event, schema)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({**event, "dialog_id": None}, schema)


def test_alerts_use_metrics_that_exist():
    used = set(re.findall(r"stream_coref_\w+", (ROOT / "deploy" / "alerts.yml").read_text()))
    assert {re.sub("_(total|bucket)$", "", name) for name in used} <= {family.name for family in REGISTRY.collect()}


def test_the_kubernetes_settings_are_valid(monkeypatch):
    kustomization = yaml.safe_load((ROOT / "deploy" / "kubernetes" / "kustomization.yaml").read_text())
    secret = [f"{PREFIX}SASL_USERNAME=coref", f"{PREFIX}SASL_PASSWORD=secret"]
    for literal in kustomization["configMapGenerator"][0]["literals"] + secret:
        monkeypatch.setenv(*literal.split("="))
    settings = WorkerSettings.read()
    assert settings.unknown_variables() == []
    assert f"containerPort: {settings.http_port}" in (ROOT / "deploy" / "kubernetes" / "worker.yaml").read_text()


def test_the_compose_stack_runs_natively(tmp_path):
    """The same commands and environment, with loopback addresses in place of the containers'."""
    require(can_start() and PROGRAMS, "Java with Maven, or PostgreSQL,")
    text = (ROOT / "docker-compose.yml").read_text().replace("/opt/examples", str(ROOT / "examples"))
    ports = {port: free_port() for port in ("19092", "9092", "9093")}
    text = re.sub(r"(?:kafka|localhost|127.0.0.1)?:(19092|909[23])", lambda m: f"127.0.0.1:{ports[m[1]]}", text)
    text = re.sub(r"\$\{\w+:-(.*)\}", r"\1", text).replace("0.0.0.0", f"127.0.0.1, --port, '{(page := free_port())}'")
    services = yaml.safe_load(text)["services"]
    properties = {name[6:].lower().replace("_", "."): v for name, v in services["kafka"]["environment"].items()}

    with ExitStack() as stack:
        stack.enter_context(Broker(tmp_path, properties=properties))
        url = stack.enter_context(Postgres()).create_database()
        services["sink"]["environment"][f"{PREFIX}DATABASE_URL"] = url

        def describe(name):
            return [*COMMAND, *services[name]["command"]], {**os.environ, **services[name]["environment"]}

        def start(name, number=0):
            command, environment = describe(name)
            started = Worker(environment, tmp_path / f"{name}-{number}.log", command)
            stack.callback(started.stop)
            return started

        workers = [start("worker", number) for number in range(services["worker"]["deploy"]["replicas"])]
        wait_until(lambda: all(worker.is_ready() for worker in workers), "the workers")
        start("sink")
        start("viewer")
        command, environment = describe("demo")
        subprocess.run([*command, "--pause", "0"], env=environment, check=True, timeout=PATIENCE)

        def is_stored():
            with suppress(psycopg.ProgrammingError), psycopg.connect(url) as database:
                return database.execute("select count(*) from coref.clauses").fetchone()[0] >= 9

        def is_shown():
            token = services["viewer"]["environment"][f"{PREFIX}VIEW_TOKEN"]
            request = urllib.request.Request(
                f"http://127.0.0.1:{page}/calls", None, {"Authorization": f"Bearer {token}"}
            )
            with suppress(OSError), urllib.request.urlopen(request, timeout=PATIENCE) as response:
                return json.load(response)["calls"]

        wait_until(is_stored, "the call in the database")
        wait_until(is_shown, "the call on the page")
