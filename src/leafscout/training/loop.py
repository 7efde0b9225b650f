"""The Lightning loop that every recipe trains in."""

import io
import logging
import math
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from itertools import batched
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from lightning.pytorch.callbacks import RichProgressBar
from torch import Tensor

from leafscout.datasets.truth import prefer_field
from leafscout.errors import LeafscoutError
from leafscout.files import write_whole
from leafscout.methods.classifier import Classifier, Tensors
from leafscout.progress import note
from leafscout.training import team
from leafscout.training.batches import EpochSampler, ExampleReader, load_batches
from leafscout.training.examples import Example, plain_examples
from leafscout.training.hardware import best_device, trains_in_bfloat16
from leafscout.training.held import HeldBatches, PlainBatches, hold, named_samples
from leafscout.training.run import Run

_WARM_UP_SHARE = 0.1


class Trainee(lightning.LightningModule):
    def __init__(self, run: Run, network: Classifier, steps: int) -> None:
        super().__init__()
        self.run, self.network, self.steps = run, network, steps
        self.history: list[dict[str, float]] = []
        self._began: float | None = None

    def configure_optimizers(self) -> Any:
        optimizer = self.network.optimizer(self.run.recipe)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, self._rate_factor)
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]

    def _rate_factor(self, step: int) -> float:
        if self.run.recipe.schedule == "constant":
            return 1
        step = max(step, int(self.steps * self._time_used()))
        warmed = min((step + 1) / (_WARM_UP_SHARE * self.steps), 1)
        return warmed * (1 + math.cos(math.pi * step / self.steps)) / 2

    def _seconds(self) -> float:
        """Of training, in this sitting and in earlier ones."""
        return 0 if self._began is None else team.leaders(time.monotonic() - self._began)

    def _time_used(self) -> float:
        minutes = self.run.recipe.minutes
        return min(self._seconds() / (60 * minutes), 1) if minutes else 0

    def on_train_start(self) -> None:
        self._began = time.monotonic() - (self.history[-1].get("seconds", 0) if self.history else 0)

    def on_train_epoch_start(self) -> None:
        torch.manual_seed(self.run.recipe.seed * 10**6 + self.current_epoch)

    def on_after_batch_transfer(self, batch: Tensors, dataloader_idx: int) -> Tensors:
        return self.network.encode(batch)

    def training_step(self, batch: Tensors, index: int) -> Tensor:
        loss = self.network.loss(batch)
        self._log_mean("train_loss", loss, len(batch["subject"]))
        return loss

    def validation_step(self, batch: Tensors, index: int) -> None:
        outputs, allowed = self.network.classify(batch["inputs"]), batch["allowed"]
        self._log_mean("val_loss", self.network.label_loss(outputs, batch), len(allowed))
        right = allowed.gather(1, outputs["logits"].argmax(1, keepdim=True))[allowed.sum(1) == 1]
        if len(right):
            self._log_mean("val_accuracy", right.float().mean(), len(right))

    def _log_mean(self, name: str, value: Tensor, photos: int) -> None:
        self.log(name, value, on_step=False, on_epoch=True, batch_size=photos, sync_dist=True)

    def on_train_epoch_end(self) -> None:
        figures = {name: float(value) for name, value in self.trainer.callback_metrics.items()}
        if not math.isfinite(figures["train_loss"]):
            raise LeafscoutError("training diverged: try a lower --set learning_rate")
        lowest = all(figures["val_loss"] < past["val_loss"] for past in self.history)
        best = lowest or self.run.recipe.keep == "last"
        figures = dict(sorted(figures.items())) | {"seconds": self._seconds()}
        self.history.append({"epoch": self.current_epoch + 1, **figures})
        self.trainer.should_stop = _out_of_time(self.run, self.history)
        # `last` goes last: a run that stops in between then repeats this epoch.
        for name in ("best", "last") if best else ("last",):
            partial = self.run.checkpoint(f".{name}")
            self.trainer.save_checkpoint(partial, weights_only=name == "best")
            if team.leads():
                partial.replace(self.run.checkpoint(name))
        if team.leads():
            self._report()

    def _report(self) -> None:
        rows = [
            list(self.history[-1]),
            *([f"{v:.5g}" for v in row.values()] for row in self.history),
        ]
        table = "".join(",".join(row) + "\n" for row in rows)
        write_whole(self.run.folder / "history.csv", table.encode())
        note(", ".join(f"{name} {value:.4g}" for name, value in self.history[-1].items()))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["history"] = self.history

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["history"]


def _out_of_time(run: Run, history: list[dict[str, float]]) -> bool:
    return run.recipe.minutes is not None and history[-1]["seconds"] >= 60 * run.recipe.minutes


def read_history(run: Run) -> list[dict[str, float]]:
    stored = torch.load(run.checkpoint("last"), "cpu", weights_only=True, mmap=True)
    return list(stored["history"])


def validation_examples(run: Run) -> list[Example]:
    """Field photos choose the best epoch wherever there are any."""
    return plain_examples(prefer_field(run.split("val")), run.recipe, run.task)


def fit(
    run: Run, network: Classifier, reader: ExampleReader, plan: Callable[[int], list[Example]]
) -> None:
    """Train up to the recipe's epochs, going on from the last checkpoint if there is one."""
    recipe, fresh = run.recipe, not run.checkpoint("last").exists()
    if recipe.augment is None:
        training = load_batches(reader, EpochSampler(plan, recipe.batch_size, recipe.seed))
        groups = list(batched(validation_examples(run), recipe.batch_size, strict=False))
        if fresh:
            begin(run, network, training)
        validation = load_batches(ExampleReader(reader.preprocessing, reader.cache), groups)
        run_epochs(run, network, training, len(training), validation)
        return
    val = hold(named_samples(prefer_field(run.split("val")), run), run)
    held = HeldBatches(run, network.to(best_device()))
    if fresh:
        begin(run, network, held.plain)
    run_epochs(run, network, held, len(held), PlainBatches(val, len(run.task.labels)))
    if type(network).finish is not Classifier.finish and team.leads():
        _finish(run, held)


def begin(run: Run, network: Classifier, batches: Iterable[Tensors]) -> None:
    if not run.recipe.start:
        network.prepare(map(network.encode, batches))
        return
    earlier = Run.open(Path(run.recipe.start))
    if earlier.task != run.task:
        raise LeafscoutError(f"{earlier.folder} was trained on other classes")
    try:
        network.load_state_dict(earlier.network().state_dict())
    except RuntimeError:
        raise LeafscoutError(f"{earlier.folder} holds another network than this recipe's") from None


def _finish(run: Run, held: HeldBatches) -> None:
    """Only `best` changes, so that training can still go on from `last`."""
    network = run.network().to(best_device())
    network.finish(map(network.encode, held.plain))
    weights = {f"network.{name}": value.cpu() for name, value in network.state_dict().items()}
    torch.save({"state_dict": weights}, file := io.BytesIO())
    write_whole(run.checkpoint("best"), file.getvalue())


def run_epochs(
    run: Run,
    network: Classifier,
    training: Iterable[Tensors],
    steps: int,
    validation: Iterable[Tensors],
) -> None:
    recipe, last = run.recipe, run.checkpoint("last")
    if recipe.minutes and last.exists() and _out_of_time(run, read_history(run)):
        return
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    watched, together = sys.stderr.isatty(), team.size() > 1
    with warnings.catch_warnings(action="ignore"):  # Lightning's tips are for its programmers.
        lightning.Trainer(
            accelerator=best_device().type,
            devices=team.on_this_machine(),
            num_nodes=team.size() // team.on_this_machine(),
            strategy="ddp_find_unused_parameters_true" if together else "auto",
            use_distributed_sampler=False,
            # Else Lightning probes for a cluster, which starts MPI wherever mpi4py is installed.
            plugins=[TorchElasticEnvironment() if together else LightningEnvironment()],
            precision="bf16-mixed" if trains_in_bfloat16(network) else "32-true",
            deterministic=(recipe.deterministic and "warn") if torch.cuda.is_available() else None,
            max_epochs=recipe.epochs,
            num_sanity_val_steps=0,
            logger=False,
            enable_checkpointing=False,
            enable_model_summary=False,
            enable_progress_bar=watched,
            callbacks=[RichProgressBar(console_kwargs={"stderr": True})] if watched else [],
        ).fit(
            Trainee(run, network.train(), steps * recipe.epochs),
            training,
            validation,
            ckpt_path=last if last.exists() else None,
            weights_only=True,
        )
