"""Score a run's kept epoch in torch, which spares each row an export."""

import time
import warnings
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn import metrics
from torch.utils.flop_counter import FlopCounterMode

from leafscout.ablation.results import Figures, Trial
from leafscout.datasets.sample import Sample
from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.diagnosis.result import Status
from leafscout.evaluation.metrics import accuracy
from leafscout.evaluation.predictions import Prediction
from leafscout.methods.classifier import Classifier
from leafscout.training.hardware import best_device
from leafscout.training.held import PlainBatches, hold, named_samples
from leafscout.training.loop import read_history
from leafscout.training.run import Run

# Scoring all of a large set would cost as much as a short training.
_MOST_TRAIN_SCORED = 2000


def count_macs(network: Classifier, preprocessing: Preprocessing) -> int:
    """Multiply-adds in convolutions and matrix products, for one photo."""
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        network(torch.tensor(preprocessing.blank())[None])
    return int(counter.get_total_flops()) // 2


def measure(run: Run, field: Sequence[Sample]) -> Trial:
    network, history, device = run.network(), read_history(run), best_device()
    macs = count_macs(network, run.recipe.preprocessing)
    network.to(device)
    train = named_samples(run.split("train"), run)
    parts: dict[str, Sequence[Sample]] = {
        "train": train[:: -(-len(train) // _MOST_TRAIN_SCORED)],
        "val": run.split("val"),
        "test": run.split("test"),
        "field": field,
    }
    figures, confusions = {}, {}
    for name, part in parts.items():
        if samples := named_samples(part, run):
            figures[name], confusions[name] = _score(network, samples, run)
    return Trial(
        run=run.folder.name,
        settings=run.recipe.model_dump(exclude_defaults=True),
        device=torch.cuda.get_device_name() if device.type == "cuda" else "CPU",
        training_photos=len(train),
        epochs=len(history),
        training_seconds=round(history[-1]["seconds"], 1),
        parameters=network.count_parameters(),
        macs=macs,
        figures=figures,
        labels=run.task.labels,
        confusion=confusions["test"].tolist(),
    )


def _score(
    network: Classifier, samples: Sequence[Sample], run: Run
) -> tuple[Figures, NDArray[np.int_]]:
    labels, photos, began = run.task.labels, hold(samples, run), time.monotonic()
    with torch.no_grad():
        logits = [network(batch["pixels"])["logits"] for batch in PlainBatches(photos, len(labels))]
    probabilities = torch.cat(logits).cpu().double().softmax(1).numpy()
    seconds = time.monotonic() - began
    truth, guess = photos["label"].cpu().numpy(), probabilities.argmax(1)
    present = np.unique(truth)
    positives, evidence = truth[:, None] == present, probabilities[:, present]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of a lone class.
        confusion = metrics.confusion_matrix(truth, guess, labels=range(len(labels)))
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(
            truth, guess, labels=present, average="macro", zero_division=0
        )
    predictions = [
        Prediction(sample, "named", Status.DIAGNOSED, labels, row, ())
        for sample, row in zip(samples, probabilities, strict=True)
    ]
    figures = Figures(
        accuracy=accuracy(predictions),
        one_vs_rest_accuracy=np.mean(positives == (guess[:, None] == present)),
        precision=precision,
        recall=recall,
        f1=f1,
        average_precision=metrics.average_precision_score(positives, evidence),
        auc=metrics.roc_auc_score(positives, evidence) if len(present) > 1 else None,
        seconds=round(seconds, 3),
    )
    return figures, confusion
