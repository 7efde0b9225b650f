"""Additive cross-attention and the sparse autoencoder."""

import torch
from torch import Tensor, nn

SPARSITY = 0.05
_SPARSITY_WEIGHT = 0.01
_WEIGHT_DECAY = 1e-4


class CrossAttention(nn.Module):
    """Pools one stream's (N, tokens, width) as another stream's (N, width) query directs."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.keys = nn.Linear(width, width, bias=False)
        self.query = nn.Linear(width, width)
        self.score = nn.Parameter(nn.init.xavier_uniform_(torch.empty(heads, width // heads)))

    def weights(self, tokens: Tensor, query: Tensor) -> Tensor:
        """(N, tokens, heads)."""
        hidden: Tensor = (self.keys(tokens) + self.query(query)[:, None]).tanh()
        scores = torch.unflatten(hidden, 2, self.score.shape) * self.score.to(hidden.dtype)
        return scores.sum(3).softmax(1)

    def forward(self, tokens: Tensor, query: Tensor) -> Tensor:
        weights = self.weights(tokens, query).to(tokens.dtype)
        slices = torch.unflatten(tokens, 2, self.score.shape)
        return (slices * weights[..., None]).sum(1).flatten(1)


def sparsity_cost(activity: Tensor) -> Tensor:
    """The divergence of each unit's mean activity, from 0 to 1, from the wanted one, summed."""
    mean = activity.clamp(1e-4, 1 - 1e-4)
    on, off = SPARSITY, 1 - SPARSITY
    return (on * (on / mean).log() + off * (off / (1 - mean)).log()).sum()


class SparseAutoencoder(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.encode, self.decode = nn.Linear(width, hidden), nn.Linear(hidden, width)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.tanh(self.encode(inputs))

    def cost(self, inputs: Tensor, code: Tensor) -> Tensor:
        error = nn.functional.mse_loss(self.decode(code).float(), inputs.detach().float())
        size = self.encode.weight.square().sum() + self.decode.weight.square().sum()
        sparsity = sparsity_cost((code.float().mean(0) + 1) / 2)
        return error + _WEIGHT_DECAY / 2 * size + _SPARSITY_WEIGHT * sparsity
