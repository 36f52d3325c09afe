from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from stream_coref.cli import options
from stream_coref.cli.display import print_rows, with_progress
from stream_coref.cli.training_extra import needing_torch
from stream_coref.errors import InputError

if TYPE_CHECKING:
    from stream_coref.evaluation.corpora import LabelledDialog
    from stream_coref.evaluation.replay import Run
    from stream_coref.evaluation.scoring import Scores


def evaluate(
    corpus: options.Corpus,
    model: options.Model = None,
    scorer: options.Scorer = "neural",
    attention: options.Attention = "combined",
    clustering: options.Clustering = "components",
    asr: Annotated[bool, Option("--asr", help="Lower-case the text and drop its punctuation.")] = False,
    true_mentions: Annotated[bool, Option("--true-mentions", help="Give the engine the labelled mentions.")] = False,
    singletons: Annotated[bool, Option("--singletons", help="Count chains of one mention too.")] = False,
    teacher: Annotated[Path | None, Option(help="Score this teacher, voting with the model.")] = None,
    write_conll: Annotated[Path | None, Option(help="A folder to write key.conll and response.conll to.")] = None,
    output: options.TableOutput = "table",
) -> None:
    """Score the resolver on labelled dialogs."""
    from stream_coref.api import load
    from stream_coref.evaluation.conll import read_corpus
    from stream_coref.evaluation.replay import replay
    from stream_coref.evaluation.scoring import score_dialog

    dialogs = read_corpus(corpus)
    resolver = load(model, scorer=scorer, attention=attention, clustering=clustering)
    shown = with_progress(dialogs, "Resolving")
    if teacher is None:
        runs = [replay(resolver.new_engine(d.dialog_id), d, asr=asr, true_mentions=true_mentions) for d in shown]
    elif asr or true_mentions or scorer != "neural":
        raise InputError("a teacher is scored on raw text: leave out --asr, --true-mentions and --scorer")
    else:
        with needing_torch():
            from stream_coref.training.neural.teacher import Teacher
        runs = [run for run, _ in map(Teacher(teacher, resolver).resolve, shown)]
    print_rows(
        _tabulate([score_dialog(*pair, singletons=singletons) for pair in zip(dialogs, runs, strict=True)]), output
    )
    if write_conll is not None:
        _write_conll(write_conll, dialogs, runs, singletons)


def _tabulate(by_dialog: Sequence["Scores"]) -> list[dict[str, object]]:
    from stream_coref.evaluation.scoring import Scores, bootstrap

    total = Scores.total(by_dialog)
    rows: dict[str, dict[str, object]] = {"chains": {"metric": "chains", "f1": round(total.f1("chains"), 1)}}
    for name, tally in sorted(total.tallies.items()):
        percents = {"f1": tally.f1, "precision": tally.precision, "recall": tally.recall}
        rows[name] = {"metric": name, **{k: round(100 * v, 1) for k, v in percents.items()}, "n": int(tally.due)}
    for name in rows.keys() & {"chains", "pronouns", "non_np"}:
        interval = bootstrap(by_dialog, lambda drawn, name=name: Scores.total(drawn).f1(name))  # type: ignore[misc]
        rows[name]["interval"] = [round(bound, 1) for bound in interval]
    calibration = {"metric": "calibration", "n": len(total.outcomes), "error": round(total.calibration_error, 3)}
    return [*rows.values(), calibration]


def _write_conll(folder: Path, dialogs: Sequence["LabelledDialog"], runs: Sequence["Run"], singletons: bool) -> None:
    from stream_coref.evaluation.answers import AnswerKey, place_of
    from stream_coref.evaluation.conll import format_conll
    from stream_coref.evaluation.scoring import keep_scored

    folder.mkdir(parents=True, exist_ok=True)
    with (
        (folder / "key.conll").open("w", encoding="utf-8") as true,
        (folder / "response.conll").open("w", encoding="utf-8") as found,
    ):
        for dialog, run in zip(dialogs, runs, strict=True):
            key = AnswerKey(dialog)
            for file, chains in ((true, key.chains()), (found, [[*map(place_of, c.mentions)] for c in run.chains])):
                file.writelines(f"{line}\n" for line in format_conll(dialog, keep_scored(key, chains, singletons)))
