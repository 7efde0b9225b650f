"""A table's figures of photos: what the filters make of them, and what the networks see."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np
import safetensors.torch
import torch
from matplotlib import colormaps
from matplotlib.figure import Figure
from numpy.typing import NDArray
from torch import Tensor, nn

from leafscout.diagnosis.preprocess import Pixels
from leafscout.filters.steps import SiftGrid
from leafscout.methods.adclr.cgan import SIDE, Generator
from leafscout.methods.adclr.network import GENERATOR
from leafscout.methods.classifier import Classifier
from leafscout.methods.ldamnet.recipe import LdamnetRecipe
from leafscout.training.held import named_samples
from leafscout.training.run import Run

# For each row's title, each cell's title and image.
type Sheet = dict[str, list[tuple[str, NDArray[Any]]]]

_MOST_CLASSES = 10


def table_pictures(rows: dict[str, Run]) -> Iterator[tuple[str, Figure]]:
    first = next(iter(rows.values()))
    yield "filters", _draw(_filter_stages(first))
    maps: Sheet = {}
    activations: Sheet = {}
    for label, run in rows.items():
        network = run.network()
        if not len(getattr(network, "stages", ())):
            continue
        activations[label] = []
        for truth, photo in _examples(run).items():
            stages, heat, probabilities = look_inside(
                network, run.recipe.preprocessing.filtered(photo)
            )
            best = run.task.labels[probabilities.argmax()]
            title = f"{truth}\n{best} {probabilities.max():.0%}"
            activations[label].append((title, _overlay(photo, heat)))
            maps.setdefault(
                label, [("", photo), *((f"stage {n}", m) for n, m in enumerate(stages, 1))]
            )
    if maps:
        yield "feature-maps", _draw(maps)
        yield "activations", _draw(activations)
    if (first.folder / GENERATOR).exists():
        yield "generated", _draw(_generated(first))


def look_inside(
    network: Classifier, pixels: Pixels
) -> tuple[list[NDArray[np.float32]], Tensor, NDArray[np.float32]]:
    """Each stage's mean activity, the last one's Grad-CAM of the answer, and the probabilities."""
    outputs: list[Tensor] = []
    hooks = [
        stage.register_forward_hook(
            lambda _, __, output: outputs.append(output[0] if isinstance(output, tuple) else output)
        )
        for stage in network.get_submodule("stages").children()
    ]
    logits = network(torch.tensor(pixels)[None])["logits"][0]
    for hook in hooks:
        hook.remove()
    (gradient,) = torch.autograd.grad(logits.max(), outputs[-1])
    heat = (gradient.mean((2, 3), keepdim=True) * outputs[-1]).sum(1)[0].relu().detach()
    stages = [output[0].detach().abs().mean(0).numpy() for output in outputs]
    return stages, heat, logits.detach().softmax(0).numpy()


def _examples(run: Run) -> dict[str, Pixels]:
    """A test photo of each class."""
    paths = {sample.label: sample.path for sample in named_samples(run.split("test"), run)}
    prepare, labels = run.recipe.preprocessing, sorted(paths)[:_MOST_CLASSES]
    return {label: prepare.load(paths[label]) for label in labels}


def _filter_stages(run: Run) -> Sheet:
    steps = run.recipe.preprocessing.filters
    sheet: Sheet = {}
    for label, photo in _examples(run).items():
        images = list(accumulate(steps, lambda image, step: step(image), initial=photo))
        sheet.setdefault("photo", []).append((label, photo))
        for step, image in zip(steps, images[1:], strict=True):
            shown = image[..., :128].sum(2) if isinstance(step, SiftGrid) else image
            sheet.setdefault(step.name, []).append(("", shown))
        if isinstance(run.recipe, LdamnetRecipe):
            sheet.setdefault("mirrored", []).append(("", images[-1][:, ::-1]))
    return sheet


def _generated(run: Run) -> Sheet:
    labels, generator = run.task.labels[:_MOST_CLASSES], Generator(len(run.task.labels))
    generator.load_state_dict(safetensors.torch.load_file(run.folder / GENERATOR))
    torch.manual_seed(run.recipe.seed)
    draws = (generator.photos(torch.arange(len(labels)), SIDE).numpy() for _ in range(3))
    return {f"draw {n}": list(zip(labels, draw, strict=True)) for n, draw in enumerate(draws, 1)}


def _overlay(photo: Pixels, heat: Tensor) -> NDArray[np.float64]:
    large = nn.functional.interpolate(heat[None, None], len(photo), mode="bilinear")[0, 0]
    colours = colormaps["turbo"]((large / (large.max() + 1e-12)).numpy())[..., :3]
    return np.asarray(0.6 * photo / 255 + 0.4 * colours).clip(0, 1)


def _draw(sheet: Sheet) -> Figure:
    columns = max(map(len, sheet.values()))
    figure = Figure((1.6 * columns + 0.4, 1.9 * len(sheet)), layout="constrained")
    grid = figure.subplots(len(sheet), columns, squeeze=False, subplot_kw={"frame_on": False})
    for axes in grid.flat:
        axes.set(xticks=(), yticks=())
    for (label, cells), row in zip(sheet.items(), grid, strict=True):
        row[0].set_ylabel(label, size=7)
        for (title, image), axes in zip(cells, row, strict=False):
            axes.imshow(image)
            axes.set_title(title, size=7)
    return figure
