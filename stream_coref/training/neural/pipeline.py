"""From labelled dialogs to a model folder: train, export, calibrate."""

from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

from stream_coref.api import load
from stream_coref.evaluation.corpora import LabelledDialog
from stream_coref.training import adaptation
from stream_coref.training.neural.recipe import Recipe
from stream_coref.training.neural.teacher import TAUGHT
from stream_coref.training.neural.trainer import Report, Trainer

CHECKPOINT = "checkpoint.pt"
_HELD_OUT_PERCENT = 3


def is_held_out(dialog: LabelledDialog) -> bool:
    """Confidence can only be calibrated on dialogs that the network has not seen, and that no teacher labelled."""
    return dialog.labels != TAUGHT and crc32(dialog.dialog_id.encode()) % 100 < _HELD_OUT_PERCENT


def build_model(
    recipe: Recipe, dialogs: Sequence[LabelledDialog], auxiliary: Sequence[LabelledDialog], folder: Path, report: Report
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    trainer = Trainer(recipe, [dialog for dialog in dialogs if not is_held_out(dialog)], auxiliary)
    trainer.train(folder / CHECKPOINT, report)
    if recipe.in_context:
        return  # a teacher is only its checkpoint
    trainer.export(folder)
    held_out = [dialog for dialog in dialogs if is_held_out(dialog)]
    if len(held_out) >= adaptation.FOLDS:
        adaptation.save(adaptation.adapt(load(folder), held_out).stage, folder, folder)
