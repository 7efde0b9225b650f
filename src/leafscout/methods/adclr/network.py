import warnings
from collections.abc import Iterable
from pathlib import Path

import safetensors.torch
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from leafscout.files import write_whole
from leafscout.methods.adclr.capsules import Capsules
from leafscout.methods.adclr.cgan import Generator, missing_labels, train_generator
from leafscout.methods.adclr.recipe import AdclrRecipe
from leafscout.methods.classifier import Classifier, Standardise, Tensors
from leafscout.methods.recipe import Recipe, Task
from leafscout.progress import note

GENERATOR = "generator.safetensors"
_LEVELS = 6
_WIDTH = 64
_GRID = 4
_TARGETS = 10
_PIXELS_SIDE = 32


class Adclr(Classifier):
    """The extractor learns through `head`, which logistic regression then replaces."""

    encoder: Standardise

    def __init__(self, recipe: AdclrRecipe, task: Task) -> None:
        super().__init__(recipe)
        self.recipe, self.classes = recipe, len(task.labels)
        self.encoder = Standardise()
        dilation = recipe.dilation if recipe.features == "capsules" else 1
        self.stages = nn.Sequential(
            *(
                nn.Sequential(
                    nn.Conv2d(_WIDTH if level else 3, _WIDTH, 3, 1, dilation, dilation),
                    nn.ReLU(inplace=True),
                    nn.BatchNorm2d(_WIDTH),
                    nn.MaxPool2d(2),
                )
                for level in range(0 if recipe.features == "pixels" else _LEVELS)
            )
        ).to(memory_format=torch.channels_last)
        self.dropout = nn.Dropout(recipe.dropout)
        if recipe.features == "capsules":
            self.capsules = Capsules(
                _LEVELS, _TARGETS, _WIDTH, routing=recipe.routing, attention=recipe.attention
            )
        width = {
            "capsules": _TARGETS * _WIDTH,
            "cnn": _WIDTH * (recipe.size >> _LEVELS) ** 2,
            "pixels": 3 * _PIXELS_SIDE**2,
        }[recipe.features]
        self.standardise = nn.BatchNorm1d(width, affine=False)
        self.head = nn.Linear(width, self.classes)

    def optimizer(self, recipe: Recipe) -> torch.optim.Optimizer:
        """The paper's penalty is L2, not AdamW's decoupled decay."""
        rate, decay = recipe.learning_rate, recipe.weight_decay
        return torch.optim.Adam(self.parameters(), rate, weight_decay=decay, fused=True)

    def balance(self, photos: Tensors, folder: Path) -> Tensors:
        wanted = missing_labels(photos["label"])
        if not self.recipe.balance or not len(wanted):
            return photos
        generator, file = Generator(self.classes).to(wanted.device), folder / GENERATOR
        if not file.exists():
            train_generator(generator, photos["pixels"], photos["label"], self.recipe.gan_epochs)
            write_whole(file, safetensors.torch.save(generator.state_dict()))
        generator.load_state_dict(safetensors.torch.load_file(file))
        torch.manual_seed(self.recipe.seed)  # A resumed run must draw the same images.
        made = {"pixels": generator.photos(wanted, self.recipe.size), "label": wanted}
        note(f"Added {len(wanted)} generated images to the smaller classes")
        return {name: torch.cat([photos[name], made[name]]) for name in photos}

    def prepare(self, batches: Iterable[Tensors]) -> None:
        self.encoder.fit(batches)

    def features(self, inputs: Tensor) -> Tensor:
        match self.recipe.features:
            case "pixels":
                found = nn.functional.avg_pool2d(inputs, self.recipe.size // _PIXELS_SIDE)
            case "cnn":
                found = self.dropout(self.stages(inputs))
            case "capsules":
                levels = []
                for stage in self.stages:
                    inputs = stage(inputs)
                    levels.append(_pool_to_grid(inputs).flatten(2).mT)
                found = self.capsules(self.dropout(torch.stack(levels, 1).relu()))
        standard: Tensor = self.standardise(found.flatten(1))
        return standard

    def classify(self, inputs: Tensor) -> Tensors:
        return {"logits": self.head(self.features(inputs))}

    @torch.no_grad()
    def finish(self, batches: Iterable[Tensors]) -> None:
        pairs = [(self.features(batch["inputs"]), batch["label"]) for batch in batches]
        features, labels = (torch.cat(column).cpu() for column in zip(*pairs, strict=True))
        with warnings.catch_warnings(action="ignore"):  # Raw pixels converge slowly.
            fitted = LogisticRegression(max_iter=300).fit(features.numpy(), labels.numpy())
        # With two classes there is one row, the log odds of the second.
        rows = torch.tensor(fitted.classes_[-len(fitted.coef_) :])
        self.head.weight.zero_()[rows] = torch.tensor(fitted.coef_).to(self.head.weight)
        self.head.bias.zero_()[rows] = torch.tensor(fitted.intercept_).to(self.head.bias)


def _pool_to_grid(maps: Tensor) -> Tensor:
    """Adaptive max pooling, in operators that ONNX has."""
    side = maps.shape[-1]
    if side < _GRID:
        return nn.functional.interpolate(maps, _GRID)
    return nn.functional.max_pool2d(maps, side // _GRID)
