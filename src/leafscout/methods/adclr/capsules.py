"""Routing by agreement within each level, and attention across the levels."""

import torch
from torch import Tensor, nn

_ROUNDS = 3


def squash(vectors: Tensor) -> Tensor:
    """Keeps the direction, and brings the length under 1."""
    squared = vectors.square().sum(-1, keepdim=True)
    return vectors * ((squared + 1e-12).sqrt() / (1 + squared))


def route(votes: Tensor) -> tuple[Tensor, Tensor]:
    """From (..., inputs, targets, width) to (..., targets, width), and the last couplings."""
    agreement = torch.zeros_like(votes[..., :1])
    for remaining in reversed(range(_ROUNDS)):
        couplings = agreement.softmax(-2)
        targets = squash((couplings * votes).sum(-3, keepdim=True))
        if remaining:
            agreement = agreement + (targets * votes).sum(-1, keepdim=True)
    return targets.squeeze(-3), couplings.squeeze(-1)


class Capsules(nn.Module):
    """From (N, levels, inputs, width) to (N, targets, width)."""

    def __init__(
        self, levels: int, targets: int, width: int, *, routing: bool, attention: bool
    ) -> None:
        super().__init__()
        self.routing, self.shape = routing, (targets, width)
        self.vote = nn.Parameter(torch.randn(levels, width, targets * width) / width)
        self.query = nn.Parameter(torch.zeros(width)) if attention else None

    def levels(self, vectors: Tensor) -> Tensor:
        """(N, levels, targets, width)."""
        votes = torch.einsum("nliw,lwv->nliv", vectors, self.vote).float()
        votes = torch.unflatten(votes, -1, self.shape)
        return route(votes)[0] if self.routing else votes.mean(2)

    def forward(self, vectors: Tensor) -> Tensor:
        levels = self.levels(vectors)
        if self.query is None:
            return levels.mean(1)
        return ((levels * self.query).sum(-1, keepdim=True).softmax(1) * levels).sum(1)
