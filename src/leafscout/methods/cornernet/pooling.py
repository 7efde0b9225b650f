"""Corner pooling: a corner lies outside its object, so it must look along the object's edges."""

import torch
from torch import Tensor


def running_max(features: Tensor, axis: int, *, from_end: bool) -> Tensor:
    """At each cell, the maximum of it and all before it on `axis`, or all after it."""
    if from_end:
        return running_max(features.flip(axis), axis, from_end=False).flip(axis)
    if features.requires_grad:
        return features.cummax(axis).values
    # ONNX has no cumulative maximum. Doubling the reach at each step gives it in a few.
    reach, length = 1, features.shape[axis]
    while reach < length:
        done, rest = features.tensor_split([reach], axis)
        features = torch.cat(
            [done, torch.maximum(rest, features.narrow(axis, 0, length - reach))], axis
        )
        reach *= 2
    return features
