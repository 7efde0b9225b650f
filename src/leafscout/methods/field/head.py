"""From one backbone's tokens to an answer, and to the tokens that it rests on."""

import math

import torch
from torch import Tensor, nn

from leafscout.diagnosis.spec import Subject
from leafscout.methods.classifier import Tensors

_TOKENS_KEPT = 0.4
_CHANNELS_DROPPED = 0.15


class TokenHead(nn.Module):
    """A lesion may cover one token in hundreds, so tokens are judged before they are pooled."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int, hidden: int, labels: int, look_shift: float) -> None:
        super().__init__()
        self.look_shift = look_shift
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.detect = nn.Sequential(nn.Linear(width, hidden), nn.ReLU())
        self.attend = nn.Linear(hidden, 1)
        self.even = nn.BatchNorm1d(2 * hidden)
        self.drop = nn.Dropout(0.3)
        self.label = nn.Linear(2 * hidden, labels)
        self.subject = nn.Linear(2 * hidden, len(Subject))

    def forward(self, tokens: Tensor) -> Tensors:
        mean, scale = self.mean, self.scale
        if self.training:
            # With so few photos, a head that saw all tokens and channels would learn them by heart.
            count = tokens.shape[1]
            kept = torch.randperm(count, device=tokens.device)[: math.ceil(count * _TOKENS_KEPT)]
            tokens = tokens.index_select(1, kept)
            scale = nn.functional.dropout(scale.expand(len(tokens), 1, -1), _CHANNELS_DROPPED)
            looks = tokens.mean(1, keepdim=True, dtype=mean.dtype)
            shifts = self.look_shift * torch.rand_like(looks[..., :1])
            mean = mean + shifts * (looks - looks.roll(1, 0))
        found = self.detect((tokens - mean).mul_(scale))
        attention, peaks = self.attend(found).softmax(1), found.max(1).values
        pooled = self.drop(self.even(torch.cat([(attention.mT @ found)[:, 0], peaks], 1)))
        outputs = {"logits": self.label(pooled), "subject_logits": self.subject(pooled)}
        if not self.training:
            peak_shares = peaks[:, None] / (found.sum(1, keepdim=True) + 1e-6)
            outputs["evidence"] = self._support(
                torch.cat([found * attention, found * peak_shares], 2)
            )
        return outputs

    def _support(self, shares: Tensor) -> Tensor:
        """(N, labels, tokens): each token's part in a label's lead over the average label."""
        assert self.even.running_var is not None
        weights = (
            self.label.weight * self.even.weight * (self.even.running_var + self.even.eps).rsqrt()
        )
        return (weights - weights.mean(0)) @ shares.mT
