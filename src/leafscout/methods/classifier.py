"""What the training loop and the exporter ask of a network."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from leafscout.methods.recipe import Recipe

type Tensors = dict[str, Tensor]

# A teacher's second and third guesses carry what the labels lack.
_SOFTEN = 2


class Classifier(nn.Module):
    """Pixels go through `encoder`, which never learns, and then through `classify`.

    A batch holds `inputs` (the encoder's output), `allowed` (for each label, whether it may be
    the true one; none for a photo with no condition to learn) and `subject`.
    """

    # Whether the encoder is slow enough that its output is kept on disk between epochs.
    cache_encoder = False
    # Whether export stores the weights with fewer bits.
    quantize = False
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

    def prepare(self, batches: Iterable[Tensors]) -> None:
        """Look at the training photos once, before the first epoch."""

    def loss(self, batch: Tensors) -> Tensor:
        return self.label_loss(self.classify(batch["inputs"]), batch)

    def label_loss(self, outputs: Tensors, batch: Tensors) -> Tensor:
        allowed = batch["allowed"]
        labelled = allowed.any(1)
        log_p = outputs["logits"][labelled].float().log_softmax(1)
        hit = log_p.masked_fill(~allowed[labelled], -torch.inf).logsumexp(1)
        loss = -torch.lerp(hit, log_p.mean(1), self.label_smoothing).sum() / len(allowed)
        if "subject_logits" in outputs:
            loss += nn.functional.cross_entropy(outputs["subject_logits"].float(), batch["subject"])
        for name in ("logits", "subject_logits"):
            if name in outputs and f"teacher_{name}" in batch:
                soft = (batch[f"teacher_{name}"] / _SOFTEN).softmax(1)
                log_q = (outputs[name].float() / _SOFTEN).log_softmax(1)
                loss += _SOFTEN**2 * nn.functional.kl_div(log_q, soft, reduction="batchmean")
        return loss


class Normalise(nn.Module):
    """From (N, H, W, RGB) bytes to the (N, RGB, H, W) floats that a backbone was trained on."""

    mean: Tensor
    scale: Tensor

    def __init__(self, backbone: nn.Module) -> None:
        super().__init__()
        config: dict[str, tuple[float, ...]] = backbone.pretrained_cfg  # type: ignore[assignment]
        self.register_buffer("mean", 255 * torch.tensor(config["mean"]).view(3, 1, 1))
        self.register_buffer("scale", 1 / 255 / torch.tensor(config["std"]).view(3, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) * self.scale
