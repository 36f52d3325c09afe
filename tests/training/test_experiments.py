import json
from itertools import islice

import pytest
from typer.testing import CliRunner

from stream_coref.cli import app
from stream_coref.errors import InputError
from stream_coref.evaluation.conll import read_corpus
from stream_coref.evaluation.corpora import write_jsonl
from stream_coref.evaluation.metrics import Tally
from stream_coref.training.experiments import stack_cache
from stream_coref.training.experiments.tables import compare
from tests.models.marked import marked
from tests.support import ROOT


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "calls.jsonl"
    calls = read_corpus(ROOT / "data/written-dev.jsonl")[:8]
    write_jsonl(path, [call.model_copy(update={"clauses": call.clauses[:14]}) for call in calls])
    return path


def run(*arguments):
    return CliRunner().invoke(app, ["experiment", *map(str, arguments)], catch_exceptions=False).stdout


def read_table(output, name):
    return [row for row in map(json.loads, output.splitlines()) if row["table"] == name]


def test_stack_cache_prints_the_whole_grid(corpus):
    output = run("stack-cache", corpus, "--folds", 2, "--output", "jsonl")
    scores = read_table(output, "scores")
    assert len({(row["pairs"], row["attention"], row["features"], row["clustering"]) for row in scores}) == 10 + 2 + 6
    assert all(20 < row["muc"] < 100 for row in scores)
    muc = {row["model"]: row["muc"] for row in scores if (row["pairs"], row["clustering"]) == ("between", "components")}
    first = read_table(output, "differences")[0]
    assert first["difference"] == pytest.approx(muc["strong stack"] - muc["baseline"], abs=0.11)


def test_conflicts_are_links_to_what_attention_has_dropped():
    dialog = marked(
        "a #service: [a lamp|1] and [bulbs|3]",
        *["b: yes", "a: well"] * 2,
        "b #service/verify: [a card|2], [a pin|4]",
        "a #service: [it|1], [the card|2], [the box|3]",
    )
    rows = stack_cache.run_experiment([dialog], 2, None)
    assert next(rows).items() >= {"mentions": 7, "singletons": 1, "chains": 3, "links": 3}.items()
    conflicts = {row["with"]: row["links"] for row in islice(rows, 4)}
    assert conflicts == {"cache": 2, "stack": 1, "cache and stack": 0, "agreement": 1}


def test_pronouns_prints_each_class_and_the_neural_row_alone(corpus):
    scores = read_table(run("pronouns", corpus, "--folds", 2, "--output", "jsonl"), "scores")
    assert [row["class"] for row in scores if row["model"] == "baseline"] == ["3mf", "3n", "3p", "combined"]
    assert all(row["f1"] > 5 for row in scores if row["class"] == "combined")
    assert read_table(run("pronouns", corpus, "--only", "neural", "--output", "jsonl"), "scores") == scores[-1:]


def test_tables_for_reading_have_titles(corpus):
    titles = [table.split()[0] for table in run("pronouns", corpus, "--only", "neural").split("\n\n")]
    assert titles == ["corpus", "pronouns", "scores"]


def test_more_folds_than_dialogs_are_refused(corpus):
    with pytest.raises(InputError, match="9 folds take at least 9 dialogs"):
        run("stack-cache", corpus, "--folds", 9)


def test_intervals_are_paired_by_dialog():
    tallies = [Tally(right, 10, right, 10) for right in range(9)]
    better = [tally.plus(Tally(1, 0, 1, 0)) for tally in tallies]
    assert compare(better, tallies) == {"difference": 10.0, "interval": [10.0, 10.0]}
