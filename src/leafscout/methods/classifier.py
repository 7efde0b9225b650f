"""What the training loop and the exporter ask of a network."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor, nn

from leafscout.methods.recipe import Recipe
from leafscout.methods.variation import Variation

type Tensors = dict[str, Tensor]

# A teacher's second and third guesses carry what the labels lack.
_SOFTEN = 2
_HALF = (0.5, 0.5, 0.5)


class Classifier(nn.Module):
    """Pixels go through `encoder`, which never learns, and then through `classify`.

    A batch holds `inputs` (the encoder's output), `allowed` (for each label, whether it may be
    the true one; none for a photo with no condition to learn) and `subject`. With a recipe's
    `augment`, it also holds `label`.
    """

    # Whether the encoder is slow enough that its output is kept on disk between epochs.
    cache_encoder = False
    # Export may store the filters in `halves` or `bytes`, or go further than halves, and compute
    # the matrix `products` or the `convolutions` in integers.
    rounding: Literal["halves", "bytes", "products", "convolutions"] | None = None
    encoder: nn.Module

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.label_smoothing = recipe.label_smoothing

    def classify(self, inputs: Tensor) -> Tensors:
        """`logits`, and any other field of `Outputs`."""
        raise NotImplementedError

    def forward(self, pixels: Tensor) -> Tensors:
        return self.classify(self.encoder(pixels))

    def encode(self, batch: Tensors) -> Tensors:
        """Add `inputs` to a batch that did not come from the cache."""
        return batch if "inputs" in batch else batch | {"inputs": self.encoder(batch["pixels"])}

    def optimizer(self, recipe: Recipe) -> torch.optim.Optimizer:
        learning = [weights for weights in self.parameters() if weights.requires_grad]
        groups = [
            {"params": [w for w in learning if w.ndim > 1], "weight_decay": recipe.weight_decay},
            {"params": [w for w in learning if w.ndim <= 1], "weight_decay": 0},
        ]
        return torch.optim.AdamW(groups, recipe.learning_rate, fused=True)

    def count_parameters(self) -> int:
        """Those that the exported model has."""
        return sum(weights.numel() for weights in self.parameters())

    def prepare(self, batches: Iterable[Tensors]) -> None:
        """Look at the training photos once, before the first epoch."""

    def balance(self, photos: Tensors, folder: Path) -> Tensors:
        """With `augment`: add to the held `pixels` and `label`, the same way on each resume."""
        return photos

    def vary(self, pixels: Tensor, variation: Variation) -> Tensor:
        """With `augment`: apply a variation to a batch as `encoder` takes it."""
        return variation(pixels.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)

    def finish(self, batches: Iterable[Tensors]) -> None:
        """With `augment`: adjust the kept epoch, on the unvaried training photos."""

    def penalty(self, log_p: Tensor) -> Tensor:
        """Each photo's loss, from the log of the probability of its label."""
        return -log_p

    def loss(self, batch: Tensors) -> Tensor:
        return self.label_loss(self.classify(batch["inputs"]), batch)

    def label_loss(self, outputs: Tensors, batch: Tensors) -> Tensor:
        allowed = batch["allowed"]
        # Unlabelled photos are weighed by zero: picking the others out would stall a GPU.
        labelled = allowed.any(1)
        log_p = outputs["logits"].float().log_softmax(1)
        hit = log_p.masked_fill(~allowed & labelled[:, None], -torch.inf).logsumexp(1)
        losses = torch.lerp(self.penalty(hit), -log_p.mean(1), self.label_smoothing)
        loss = (losses * labelled).mean()
        if "subject_logits" in outputs:
            loss += nn.functional.cross_entropy(outputs["subject_logits"].float(), batch["subject"])
        for name in ("logits", "subject_logits"):
            if name in outputs and f"teacher_{name}" in batch:
                soft = (batch[f"teacher_{name}"] / _SOFTEN).softmax(1)
                log_q = (outputs[name].float() / _SOFTEN).log_softmax(1)
                loss += _SOFTEN**2 * nn.functional.kl_div(log_q, soft, reduction="batchmean")
        return loss


class Standardise(nn.Module):
    """From (N, H, W, RGB) bytes to (N, RGB, H, W) floats of mean 0 and deviation 1."""

    mean: Tensor
    scale: Tensor

    def __init__(self, mean: Sequence[float] = _HALF, std: Sequence[float] = _HALF) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(mean).view(3, 1, 1))
        self.register_buffer("scale", 1 / 255 / torch.tensor(std).view(3, 1, 1))

    def fit(self, batches: Iterable[Tensors]) -> None:
        rows = [torch.var_mean(batch["pixels"].float(), (1, 2)) for batch in batches]
        variances, means = (torch.cat(column) for column in zip(*rows, strict=True))
        deviation = (variances.mean(0) + means.var(0, correction=0)).sqrt().clamp(min=1)
        self.mean, self.scale = means.mean(0).view(3, 1, 1), 1 / deviation.view(3, 1, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) * self.scale


class Normalise(Standardise):
    """By the figures that a backbone was trained with."""

    def __init__(self, backbone: nn.Module) -> None:
        config: dict[str, tuple[float, ...]] = backbone.pretrained_cfg  # type: ignore[assignment]
        super().__init__(config["mean"], config["std"])
