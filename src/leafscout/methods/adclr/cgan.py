"""A conditional DCGAN of 64-pixel images, and class balancing with it."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from leafscout.progress import track

SIDE = 64
_NOISE = 100
_BATCH = 64
_WIDTH = 32


class Generator(nn.Module):
    def __init__(self, classes: int, width: int = _WIDTH) -> None:
        super().__init__()
        self.classes, self.width = classes, width
        self.layers = nn.Sequential()
        widths = (_NOISE + classes, 8 * width, 4 * width, 2 * width, width)
        for index, (before, after) in enumerate(pairwise(widths)):
            stride, padding = (2, 1) if index else (1, 0)
            self.layers.append(nn.ConvTranspose2d(before, after, 4, stride, padding, bias=False))
            self.layers.extend([nn.BatchNorm2d(after), nn.ReLU()])
        self.layers.extend([nn.ConvTranspose2d(width, 3, 4, 2, 1), nn.Tanh()])

    def forward(self, labels: Tensor) -> Tensor:
        """(N, RGB, 64, 64) from -1 to 1."""
        noise = torch.randn(len(labels), _NOISE, device=labels.device)
        # As long as the noise, or the label would be one voice in a hundred.
        codes = torch.cat([noise, _one_hot(labels, self.classes) * _NOISE**0.5], 1)
        images: Tensor = self.layers(codes[..., None, None])
        return images

    @torch.no_grad()
    def photos(self, labels: Tensor, size: int) -> Tensor:
        """(N, size, size, RGB) bytes."""
        parts = []
        for batch in torch.split(labels, _BATCH):
            large = nn.functional.interpolate(self.eval()(batch), size, mode="bilinear")
            parts.append(((large + 1) * 127.5).round().byte().permute(0, 2, 3, 1))
        return torch.cat(parts)


class Discriminator(nn.Module):
    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        self.classes = classes
        self.layers = nn.Sequential(nn.Conv2d(3 + classes, width, 4, 2, 1), nn.LeakyReLU(0.2))
        # No batch norm: it would hide a batch's overall colour, and colour tells classes apart.
        for before in (width, 2 * width, 4 * width):
            self.layers.extend([nn.Conv2d(before, 2 * before, 4, 2, 1), nn.LeakyReLU(0.2)])
        self.layers.append(nn.Conv2d(8 * width, 1, 4))

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        planes = _one_hot(labels, self.classes)[..., None, None].expand(-1, -1, SIDE, SIDE)
        logits: Tensor = self.layers(torch.cat([images, planes], 1))
        return logits


def train_generator(generator: Generator, pixels: Tensor, labels: Tensor, epochs: int) -> None:
    """On (N, H, W, RGB) bytes, with the non-saturating loss."""
    judge = Discriminator(generator.classes, generator.width).to(pixels.device)
    small = [
        nn.functional.interpolate(part.permute(0, 3, 1, 2).float(), SIDE, mode="area")
        for part in torch.split(pixels, _BATCH)
    ]
    real = torch.cat(small).contiguous() / 127.5 - 1
    forging, judging = (
        torch.optim.Adam(network.parameters(), 2e-4, (0.5, 0.999), fused=True)
        for network in (generator.train(), judge)
    )
    softplus = nn.functional.softplus
    for _ in track(range(epochs), "Training the GAN", epochs):
        order = torch.randperm(len(real), device=real.device)
        for batch in order.tensor_split(max(len(real) // _BATCH, 1)):
            wanted = labels[batch]
            fake = generator(wanted)
            verdicts = -judge(real[batch], wanted), judge(fake.detach(), wanted)
            _step(judging, softplus(torch.stack(verdicts)).sum(0).mean())
            _step(forging, softplus(-judge(fake, wanted)).mean())


def missing_labels(labels: Tensor) -> Tensor:
    """One for each image to make: small classes rise towards the median, and at most double."""
    counts = labels.bincount()
    median = counts[counts > 0].float().quantile(0.5).long()
    return torch.repeat_interleave((median - counts).clamp(min=0).minimum(counts))


def _one_hot(labels: Tensor, classes: int) -> Tensor:
    return torch.eye(classes, device=labels.device)[labels]


def _step(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    optimizer.step()
