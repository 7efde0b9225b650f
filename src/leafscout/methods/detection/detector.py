"""What the training loop and the exporter ask of a detector."""

import torch
from torch import Tensor, nn

from leafscout.methods.classifier import Classifier, Tensors


class Detector(Classifier):
    """`classify` also gives `boxes`, `box_scores` and `box_labels`, as `Outputs` describes them.

    A batch has `boxes` as (photos, boxes, xyxy) in fractions of the frame, and `labels` as
    (photos, boxes), where -1 fills up the photos with fewer.
    """

    def label_loss(self, outputs: Tensors, batch: Tensors) -> Tensor:
        """The loop's val loss, which takes the maps behind the outputs."""
        return self.loss(batch)


def convolve(inputs: int, outputs: int, kernel: int = 3, dilation: int = 1) -> nn.Sequential:
    """Convolution, batch norm and ReLU, which `[:2]` leaves off."""
    padding = dilation * (kernel // 2)
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=padding, dilation=dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def doubled(features: Tensor) -> Tensor:
    # Autocast would turn the features to float32, for an operation that only copies.
    with torch.autocast(features.device.type, enabled=False):
        return nn.functional.interpolate(features, scale_factor=2)
