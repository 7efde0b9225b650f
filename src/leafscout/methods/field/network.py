"""A head on each backbone's tokens. Each learns alone, and they answer together."""

import math
from collections.abc import Iterable
from itertools import islice

import torch
from torch import Tensor, nn

from leafscout.diagnosis.spec import Subject
from leafscout.methods.classifier import Classifier, Tensors
from leafscout.methods.field.encoder import TokenEncoder
from leafscout.methods.field.recipe import FieldRecipe
from leafscout.methods.recipe import Task

_TOKENS_KEPT = 0.4
_CHANNELS_DROPPED = 0.15
_PROTOTYPES = 512


class TokenHead(nn.Module):
    """A lesion may cover one token in hundreds, so tokens are judged before they are pooled."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int, hidden: int, labels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.detect = nn.Sequential(nn.Linear(width, hidden), nn.ReLU())
        self.attend = nn.Linear(hidden, 1)
        self.pooled = nn.Sequential(nn.BatchNorm1d(2 * hidden), nn.Dropout(0.3))
        self.label = nn.Linear(2 * hidden, labels)
        self.subject = nn.Linear(2 * hidden, len(Subject))

    def forward(self, tokens: Tensor) -> Tensors:
        scale = self.scale
        if self.training:
            # With so few photos, a head that saw all tokens and channels would learn them by heart.
            count = tokens.shape[1]
            kept = torch.randperm(count, device=tokens.device)[: math.ceil(count * _TOKENS_KEPT)]
            tokens = tokens.index_select(1, kept)
            scale = nn.functional.dropout(scale.expand(len(tokens), 1, -1), _CHANNELS_DROPPED)
        found = self.detect((tokens - self.mean).mul_(scale))
        attended = (self.attend(found).softmax(1).mT @ found)[:, 0]
        pooled = self.pooled(torch.cat([attended, found.max(1).values], 1))
        return {"logits": self.label(pooled), "subject_logits": self.subject(pooled)}


class FieldNetwork(Classifier):
    cache_encoder = True
    quantize = True
    encoder: TokenEncoder
    prototypes: Tensor

    def __init__(self, recipe: FieldRecipe, task: Task) -> None:
        super().__init__(recipe)
        self.encoder = TokenEncoder(
            recipe.convnet, recipe.transformer, recipe.size, pretrained=recipe.pretrained
        )
        widths = self.encoder.widths
        self.heads = nn.ModuleList(TokenHead(w, recipe.hidden, len(task.labels)) for w in widths)
        # Summaries of training photos: a photo far from all of them shows something else.
        self.register_buffer("prototypes", torch.zeros(widths[1], _PROTOTYPES))

    def prepare(self, batches: Iterable[Tensors]) -> None:
        leaves = (
            tokens
            for batch in batches
            for tokens in batch["inputs"][batch["subject"] == Subject.LEAF]
        )
        inputs = torch.stack(list(islice(leaves, _PROTOTYPES))).float()
        for head, tokens in zip(self.heads, self._split(inputs), strict=True):
            head.mean, head.scale = tokens.mean((0, 1)), 1 / (tokens.std((0, 1)) + 1e-3)
        summaries = nn.functional.normalize(self._summary(inputs))
        self.prototypes = summaries[torch.arange(_PROTOTYPES) % len(summaries)].T.contiguous()

    def classify(self, inputs: Tensor) -> Tensors:
        first, second = self._answers(inputs)
        summary = self._summary(inputs)
        return {name: (first[name] + second[name]) / 2 for name in first} | {
            "familiarity": (nn.functional.normalize(summary) @ self.prototypes).amax(1),
            "embedding": summary,
        }

    def loss(self, batch: Tensors) -> Tensor:
        first, second = self._answers(batch["inputs"])
        return (self.label_loss(first, batch) + self.label_loss(second, batch)) / 2

    def _answers(self, inputs: Tensor) -> list[Tensors]:
        return [head(tokens) for head, tokens in zip(self.heads, self._split(inputs), strict=True)]

    def _split(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        grid, (first, second) = self.encoder.grid_tokens, self.encoder.widths
        return inputs[:, :grid, :first], inputs[:, grid:, :second]

    def _summary(self, inputs: Tensor) -> Tensor:
        """The transformer's class token."""
        return self._split(inputs)[1][:, 0].float()
