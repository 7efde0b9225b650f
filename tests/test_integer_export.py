import numpy as np
import onnxruntime
import pytest
import torch
from makers import TINTS, scene
from torch import nn

from leafscout.methods.classifier import Standardise
from leafscout.training.integer_convolutions import use_integer_convolutions


class Uneven(nn.Module):
    """A residual block whose channels differ in range, as a trained network's do."""

    def __init__(self, activation):
        super().__init__()
        self.scaling = Standardise((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
        self.stem = nn.Conv2d(3, 16, 3, 2, 1)
        wide, narrow = nn.Conv2d(16, 32, 1), nn.Conv2d(32, 16, 1)
        deep = nn.Conv2d(32, 32, 3, 1, 1, groups=32)
        self.block = nn.Sequential(wide, nn.ReLU(), deep, activation, narrow)
        gains = torch.logspace(-1, 1, 32)
        wide.weight.data *= gains.view(-1, 1, 1, 1)
        deep.weight.data *= 4 / gains.view(-1, 1, 1, 1)

    def forward(self, pixels):
        maps = self.stem(self.scaling(pixels))
        return (maps + self.block(maps))[:, :, 2:, 2:]


@pytest.mark.parametrize(("activation", "on_bytes"), [(nn.ReLU(), 4), (nn.SiLU(), 3)])
def test_convolutions_on_bytes_agree_with_torch_on_new_photos(activation, on_bytes):
    torch.manual_seed(0)
    network = Uneven(activation).eval().requires_grad_(False)
    photos = [
        np.array(scene(seed, (32, 32), tint)) for seed in range(20) for tint in TINTS.values()
    ]
    new = torch.tensor(photos[0][None])
    model = torch.onnx.export(network, (new,), input_names=["pixels"], verbose=False).model_proto
    use_integer_convolutions(model, network.scaling, photos[3:])
    assert [node.op_type for node in model.graph.node].count("QLinearConv") == on_bytes
    session = onnxruntime.InferenceSession(model.SerializeToString())
    (found,), expected = session.run(None, {"pixels": new.numpy()}), network(new).numpy()
    assert np.abs(found - expected).mean() < 0.025 * expected.std()
