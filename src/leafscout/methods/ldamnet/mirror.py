"""Balance classes with mirrored copies."""

import torch

from leafscout.methods.classifier import Tensors

# Left to right, top to bottom, and both. A photo has no other mirror image.
_MIRRORS = ((2,), (1,), (1, 2))


def add_mirrored(photos: Tensors) -> Tensors:
    """Raise each class to the size of the largest, or to four times its own if that is less."""
    labels = photos["label"]
    largest = int(labels.bincount().max())
    parts = [photos]
    for label in torch.unique(labels):
        members = (labels == label).nonzero()[:, 0]
        for used, axes in enumerate(_MIRRORS, 1):
            if (missing := largest - used * len(members)) > 0:
                copies = {name: column[members[:missing]] for name, column in photos.items()}
                parts.append(copies | {"pixels": copies["pixels"].flip(axes)})
    if len(parts) == 1:
        return photos
    return {name: torch.cat([part[name] for part in parts]) for name in photos}
