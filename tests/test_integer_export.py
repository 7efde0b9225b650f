import numpy as np
import onnxruntime
import pytest
import torch
from makers import TINTS, scene
from onnx import numpy_helper
from test_training import tiny
from torch import nn

import leafscout
from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.methods.classifier import Standardise
from leafscout.training import cache, export
from leafscout.training.integer_convolutions import use_integer_convolutions
from leafscout.training.train import train, training_samples
from leafscout.training.views import View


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


def test_a_network_that_bytes_would_spoil_is_exported_in_halves(colours, tmp_path, monkeypatch):
    def spoil(model, scaling, photos):
        for tensor in model.graph.initializer:
            if len(tensor.dims) == 2:
                tensor.CopyFrom(
                    numpy_helper.from_array(-numpy_helper.to_array(tensor), tensor.name)
                )

    monkeypatch.setattr(export, "use_integer_convolutions", spoil)
    run = train(tiny("fast", epochs=3), training_samples([colours]), tmp_path)
    export.export(run, run.model)
    photo = scene(999, (64, 64), TINTS["red"])
    expected = run.network()(torch.tensor(np.stack([photo])))["logits"][0].detach().numpy()
    found = leafscout.load(run.model).examine(photo).outputs.logits
    assert found == pytest.approx(expected, abs=0.05)


def test_a_large_cache_is_filled_in_integers_close_to_torch(colours, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_WORTH_TRACING", 0)
    monkeypatch.setattr(cache, "has_bfloat16", lambda: False)
    monkeypatch.setattr(cache, "best_device", lambda: torch.device("cpu"))
    torch.manual_seed(0)
    encoder, prepare = nn.Sequential(Standardise(), nn.Linear(256, 256)), Preprocessing(size=256)
    views = [View(sample.path, sample.digest, 1) for sample in training_samples([colours])[:3]]
    stored = cache.EncodingCache(tmp_path, encoder, prepare)
    stored.fill(encoder, views)
    for view in views:
        expected = encoder(torch.tensor(view.pixels(prepare))[None])[0]
        assert 0.001 < (stored[view] - expected).abs().mean() / expected.std() < 0.03
