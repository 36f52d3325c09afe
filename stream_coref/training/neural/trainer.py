"""The training loop: seeded, and resumable from a checkpoint at any time with the same result."""

import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import asdict
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from random import Random

import torch

from stream_coref.errors import InputError
from stream_coref.evaluation.corpora import LabelledDialog
from stream_coref.models.bundle import Labels, Manifest
from stream_coref.training.neural.augment import Augmenter
from stream_coref.training.neural.blocks import in_low_precision
from stream_coref.training.neural.encoder import Encoder
from stream_coref.training.neural.examples import Example, collect_labels
from stream_coref.training.neural.export import export
from stream_coref.training.neural.imitation import imitate
from stream_coref.training.neural.linking_loss import link_batch
from stream_coref.training.neural.pruning import prune
from stream_coref.training.neural.reading_loss import read_batch
from stream_coref.training.neural.recipe import CHECKPOINT_VERSION, Recipe, assemble, load_weights, read_checkpoint

_CHECKPOINT_SECONDS = 180
_PRUNING_BATCHES = 50
_IMITATION_RATE = 4e-4
_WARM_UP = 0.04  # of the run
_OWN_HISTORY_FROM = 0.1
_OWN_HISTORY_SHARE = 0.6  # of the steps after that

Report = Callable[[float, dict[str, float]], None]  # the share done, and the last step's losses


class Trainer:
    def __init__(self, recipe: Recipe, dialogs: Sequence[LabelledDialog], auxiliary: Sequence[LabelledDialog]) -> None:
        if not any(clause.mentions for dialog in dialogs for clause in dialog.clauses):
            raise InputError("the training corpora have no labelled mentions")
        torch.manual_seed(recipe.seed)
        self.recipe = recipe
        self._data = [(dialog, False) for dialog in dialogs] + [(dialog, True) for dialog in auxiliary]
        earlier = read_checkpoint(Path(recipe.start_from)) if recipe.start_from else None
        labels = Labels.model_validate(earlier["labels"]) if earlier else collect_labels(dialogs, auxiliary)
        self.network, self._tokenizer, first_piece, self._maker = assemble(recipe, labels)
        self._manifest = Manifest(encoder=recipe.encoder, first_piece=first_piece, labels=labels)
        self._augmenter = Augmenter(dialogs)
        is_encoder_trained = earlier and earlier["run"]["encoder"] == recipe.encoder
        if earlier:
            # Under another encoder, only the parts that do not read its output carry over.
            parts = "" if is_encoder_trained else ("tracker.", "linker.")
            load_weights(self.network, {name: w for name, w in earlier["network"].items() if name.startswith(parts)})
        # A trained encoder that is pruned first imitates its former self, in epoch -1.
        self._is_pruned = bool(recipe.heads or recipe.neurons)
        self._original = deepcopy(self.network.encoder).eval() if is_encoder_trained and self._is_pruned else None
        self._first_epoch = -1 if self._original else 0
        self._epoch, self._position = self._first_epoch, 0  # the next dialog to learn from, in that epoch's order
        weights = [(name, weight) for name, weight in self.network.named_parameters() if weight.requires_grad]
        groups = [{"params": [w for name, w in weights if name.startswith("encoder.") == own]} for own in (True, False)]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)

    def train(self, checkpoint: Path, report: Report) -> None:
        if checkpoint.exists():
            self._load(checkpoint)
        elif self._is_pruned:
            sample = [batch for _, batch in islice(self._batches(), _PRUNING_BATCHES)]
            prune(self.network.encoder, sample, self.recipe.heads, self.recipe.neurons)
        saved = time.monotonic()
        while self._epoch < self.recipe.epochs:
            self.network.train(self._epoch >= 0)
            for position, batch in self._batches():
                epochs = self._epoch + position / len(self._data)
                if self._original and self._epoch < 0:
                    losses = self._imitate(self._original, batch, epochs + 1)
                else:
                    losses = self._learn(batch, epochs / self.recipe.epochs)
                self._position = position
                if time.monotonic() - saved > _CHECKPOINT_SECONDS:
                    self.save(checkpoint)
                    saved = time.monotonic()
                report((epochs - self._first_epoch) / (self.recipe.epochs - self._first_epoch), losses)
            self._epoch, self._position = self._epoch + 1, 0
        self.save(checkpoint)

    def export(self, folder: Path) -> None:
        export(self.network, self._tokenizer, self._manifest, folder)

    def save(self, checkpoint: Path) -> None:
        state = {
            "run": self._identify(),
            "place": (self._epoch, self._position),
            "labels": self.network.labels.model_dump(),
            "network": self.network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "random": torch.get_rng_state(),
        }
        partial = checkpoint.with_suffix(".partial")
        torch.save(state, partial)
        partial.replace(checkpoint)

    def _load(self, checkpoint: Path) -> None:
        state = read_checkpoint(checkpoint)
        if state["run"] != self._identify():
            raise InputError(
                f"{checkpoint} is from a run with other data or options; delete it or choose another folder"
            )
        self._epoch, self._position = state["place"]
        load_weights(self.network, state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        torch.set_rng_state(state["random"])

    def _identify(self) -> dict[str, object]:
        data = blake2b(" ".join(dialog.dialog_id for dialog, _ in self._data).encode()).hexdigest()
        return {"version": CHECKPOINT_VERSION, "data": data, **asdict(self.recipe)}

    def _batches(self) -> Iterator[tuple[int, list[Example]]]:
        """The rest of this epoch in batches of whole dialogs, each with the position that follows it."""
        order = Random(f"{self.recipe.seed} {self._epoch}").sample(self._data, len(self._data))
        batch: list[Example] = []
        for position, (dialog, auxiliary) in enumerate(order[self._position :], self._position + 1):
            random = Random(f"{self.recipe.seed} {self._epoch} {position}")
            varied = self._augmenter.vary(dialog, random)
            batch += self._maker.make(varied, auxiliary=auxiliary, anonymous=random.random() < 0.25)
            if batch and (sum(e.size for e in batch) > 0.7 * self.recipe.batch_pieces or position == len(order)):
                yield position, batch
                batch = []

    def _imitate(self, original: Encoder, batch: list[Example], done: float) -> dict[str, float]:
        with in_low_precision():
            losses = imitate(self.network, original, batch)
        return self._step(batch, losses, (_IMITATION_RATE, 0), done)

    def _learn(self, batch: list[Example], done: float) -> dict[str, float]:
        with in_low_precision():
            readings, losses = read_batch(self.network, batch)
            own_history = done > _OWN_HISTORY_FROM and bool(torch.rand(()) < _OWN_HISTORY_SHARE)
            losses["links"] = link_batch(self.network.linker, batch, readings, own_history)
        return self._step(batch, losses, (self.recipe.encoder_rate, self.recipe.head_rate), done)

    def _step(
        self, batch: list[Example], losses: dict[str, torch.Tensor], rates: tuple[float, float], done: float
    ) -> dict[str, float]:
        """`rates` are the peaks, for the encoder and for the rest."""
        share = max(min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)), 0.01)
        for group, rate in zip(self._optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * share
        (torch.stack(list(losses.values())).sum() / self.recipe.batch_pieces).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self._optimiser.step()
        self._optimiser.zero_grad()
        pieces = sum(example.size for example in batch)
        return {name: loss.item() / pieces for name, loss in losses.items()}
