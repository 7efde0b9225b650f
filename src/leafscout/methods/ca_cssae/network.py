from collections.abc import Iterable
from itertools import pairwise

import torch
from torch import Tensor, nn

from leafscout.filters.sift_grid import DESCRIPTOR, DESCRIPTOR_SCALE, PATCH
from leafscout.methods.ca_cssae.coati import select_channels
from leafscout.methods.ca_cssae.layers import CrossAttention, SparseAutoencoder
from leafscout.methods.ca_cssae.recipe import CssaeRecipe
from leafscout.methods.classifier import Classifier, Tensors
from leafscout.methods.recipe import Task
from leafscout.methods.variation import Variation
from leafscout.progress import note

_COLOURS = 3 * PATCH**2
_CHANNELS = {"sift": slice(DESCRIPTOR), "colour": slice(DESCRIPTOR, DESCRIPTOR + _COLOURS)}
_FILTERS = 64
_CODES = (200, 400)


class GridScale(nn.Module):
    """From bytes to unit descriptors and colours of 0 to 1. Unselected channels become 0."""

    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        scales = [1 / DESCRIPTOR_SCALE] * DESCRIPTOR + [1 / 255] * _COLOURS
        self.register_buffer("scale", torch.tensor(scales))

    def forward(self, grid: Tensor) -> Tensor:
        return (grid.float() * self.scale).permute(0, 3, 1, 2)


class CaCssae(Classifier):
    encoder: GridScale

    def __init__(self, recipe: CssaeRecipe, task: Task) -> None:
        super().__init__(recipe)
        self.recipe = recipe
        self.encoder = GridScale()
        self.streams = list(_CHANNELS) if recipe.streams == "both" else [recipe.streams]
        self.stages = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(
                    DESCRIPTOR if name == "sift" else _COLOURS, _FILTERS, 3, 1, 1, bias=False
                ),
                nn.BatchNorm2d(_FILTERS),
                nn.ReLU(),
                nn.MaxPool2d(2),
                nn.Conv2d(_FILTERS, recipe.embedding, 1),
                nn.Tanh(),
            )
            for name in self.streams
        )
        self.attention = nn.ModuleList(
            CrossAttention(recipe.embedding, recipe.heads) for _ in self.streams if recipe.attention
        )
        widths = [
            2 * recipe.embedding * len(self.streams),
            *(_CODES if recipe.autoencoders else ()),
        ]
        self.autoencoders = nn.Sequential(*(SparseAutoencoder(*pair) for pair in pairwise(widths)))
        self.head = nn.Linear(widths[-1], len(task.labels))
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.xavier_uniform_(layer.weight)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)

    def count_parameters(self) -> int:
        return sum(w.numel() for name, w in self.named_parameters() if ".decode." not in name)

    def prepare(self, batches: Iterable[Tensors]) -> None:
        recipe = self.recipe
        if not recipe.select or "sift" not in self.streams:
            return
        features, labels = [], []
        for batch in batches:
            features.append(torch.stack(torch.std_mean(batch["inputs"][:, :DESCRIPTOR], (2, 3)), 1))
            labels.append(batch["label"])
        table, truth = torch.cat(features).double().cpu().numpy(), torch.cat(labels).cpu().numpy()
        chosen = select_channels(table, truth, recipe.agents, recipe.iterations, recipe.seed)
        self.encoder.scale[:DESCRIPTOR] *= torch.from_numpy(chosen).to(self.encoder.scale)
        note(f"The coati search kept {chosen.sum()} of {DESCRIPTOR} SIFT channels")

    def vary(self, pixels: Tensor, variation: Variation) -> Tensor:
        """Descriptors only move between cells: SIFT is built to ignore turns, scale and light."""
        sift, patches = torch.split(pixels.permute(0, 3, 1, 2), [DESCRIPTOR, _COLOURS], 1)
        colour = variation(nn.functional.pixel_shuffle(patches.float(), PATCH))
        parts = variation.move(sift, "nearest"), nn.functional.pixel_unshuffle(colour, PATCH)
        return torch.cat(parts, 1).permute(0, 2, 3, 1)

    def fuse(self, inputs: Tensor) -> Tensor:
        """Each stream's maximum, and its tokens pooled under the other stream's maximum."""
        tokens = [
            stage(inputs[:, _CHANNELS[name]]).flatten(2).mT
            for name, stage in zip(self.streams, self.stages, strict=True)
        ]
        queries = [stream.max(1).values for stream in tokens]
        parts = []
        for index, stream in enumerate(tokens):
            other = queries[index - 1]
            pooled = self.attention[index](stream, other) if self.attention else stream.mean(1)
            parts += [queries[index], pooled]
        return torch.cat(parts, 1)

    def classify(self, inputs: Tensor) -> Tensors:
        return {"logits": self.head(self.autoencoders(self.fuse(inputs)))}

    def loss(self, batch: Tensors) -> Tensor:
        code, costs = self.fuse(batch["inputs"]), []
        for autoencoder in self.autoencoders:
            assert isinstance(autoencoder, SparseAutoencoder)
            inputs, code = code, autoencoder(code)
            costs.append(autoencoder.cost(inputs, code))
        loss = self.label_loss({"logits": self.head(code)}, batch)
        return loss + self.recipe.autoencoder_weight * sum(costs)
