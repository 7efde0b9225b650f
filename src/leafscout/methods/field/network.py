"""A head on each backbone's tokens. Each learns alone, and they answer together."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from leafscout.diagnosis.spec import Subject
from leafscout.methods.classifier import Classifier, Tensors
from leafscout.methods.field.encoder import TokenEncoder
from leafscout.methods.field.head import TokenHead
from leafscout.methods.field.recipe import FieldRecipe
from leafscout.methods.recipe import Recipe, Task

_PROTOTYPES = 1024


class FieldNetwork(Classifier):
    rounding = "products"
    prototypes: Tensor

    def __init__(self, recipe: FieldRecipe, task: Task) -> None:
        super().__init__(recipe)
        backbones = TokenEncoder(
            recipe.convnet, recipe.transformer, recipe.size, pretrained=recipe.pretrained
        )
        self.widths, self.side = backbones.widths, backbones.grid_side
        self.backbone_rate = recipe.backbone_learning_rate
        self.cache_encoder = not self.backbone_rate
        self.encoder = backbones if self.cache_encoder else nn.Identity()
        self.tuned = nn.Identity() if self.cache_encoder else backbones
        if self.backbone_rate:
            backbones.thaw()
        self.heads = nn.ModuleList(
            TokenHead(w, recipe.hidden, len(task.labels), recipe.look_shift) for w in self.widths
        )
        # Summaries of the latest training leaves: a photo far from them all is something else.
        self.register_buffer("prototypes", torch.zeros(_PROTOTYPES, self.widths[1]))

    def optimizer(self, recipe: Recipe) -> torch.optim.Optimizer:
        if not isinstance(self.tuned, TokenEncoder):
            return super().optimizer(recipe)
        groups = [{"params": self.heads.parameters()}] + [
            {"params": layer.parameters(), "lr": self.backbone_rate * rate}
            for layer, rate in self.tuned.layer_rates()
        ]
        return torch.optim.AdamW(
            groups, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
        )

    @torch.no_grad()
    def prepare(self, batches: Iterable[Tensors]) -> None:
        inputs = self.tuned(next(iter(batches))["inputs"]).float()
        for head, tokens in zip(self.heads, self._split(inputs), strict=True):
            head.mean, head.scale = tokens.mean((0, 1)), 1 / (tokens.std((0, 1)) + 1e-3)

    def classify(self, inputs: Tensor) -> Tensors:
        tokens = self.tuned(inputs)
        first, second = self._answers(tokens)
        summary = self._summary(tokens)
        return {name: (first[name] + second[name]) / 2 for name in ("logits", "subject_logits")} | {
            "familiarity": (summary @ self.prototypes.T).amax(1),
            "embedding": summary,
            "evidence": self._on_grid(first["evidence"]) + self._on_grid(second["evidence"]),
        }

    def loss(self, batch: Tensors) -> Tensor:
        tokens = self.tuned(batch["inputs"])
        leaves = self._summary(tokens.detach())[batch["subject"] == Subject.LEAF]
        self.prototypes = torch.cat([leaves, self.prototypes])[:_PROTOTYPES]
        first, second = self._answers(tokens)
        return (self.label_loss(first, batch) + self.label_loss(second, batch)) / 2

    def _answers(self, tokens: Tensor) -> list[Tensors]:
        return [head(part) for head, part in zip(self.heads, self._split(tokens), strict=True)]

    def _split(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        grid, (first, second) = self.side**2, self.widths
        return tokens[:, :grid, :first], tokens[:, grid:, :second]

    def _summary(self, tokens: Tensor) -> Tensor:
        """The direction of the transformer's class token."""
        return nn.functional.normalize(self._split(tokens)[1][:, 0].float())

    def _on_grid(self, support: Tensor) -> Tensor:
        """A transformer's first few tokens have no place in the photo."""
        side = int(support.shape[2] ** 0.5)
        grid = support[:, :, -(side**2) :].reshape(-1, support.shape[1], side, side)
        return nn.functional.interpolate(grid, (self.side, self.side), mode="bilinear")
