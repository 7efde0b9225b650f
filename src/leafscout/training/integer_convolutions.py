"""Run a network's opening chain of convolutions, ReLUs and sums on bytes.

Plain rounding changes a fifth of MobileNetV4-S's answers. So each channel gets a range of its own,
and each weight's rounding error is made up by the weights that are still to be rounded (GPTQ).
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from copy import copy, deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from leafscout.diagnosis.preprocess import Pixels
from leafscout.methods.classifier import Standardise
from leafscout.training.quantize import STEPS, keep_used

_DAMPING = 0.01
_EVENNESS = 0.75


@dataclass(frozen=True, slots=True)
class _Code:
    """A byte b in a channel stands for (b - zero) * step * that channel's share + offset."""

    step: float
    zero: int
    shares: Tensor
    offsets: Tensor


def use_integer_convolutions(
    model: onnx.ModelProto, scaling: Standardise, photos: Iterable[Pixels]
) -> None:
    """`scaling` is what the network does to its pixels before its first convolution."""
    graph = model.graph
    if not (chain := _opening_chain(graph)):
        return
    lows, highs, moments = _observe(model, chain, photos)
    mean, scale = scaling.mean.flatten().double(), scaling.scale.flatten().double()
    zero = round(float(mean.mean()))
    codes = {chain[0].input[0]: _Code(1, zero, scale, (zero - mean) * scale)}
    codes |= _choose_codes(chain, lows, highs)
    weights = {tensor.name: tensor for tensor in graph.initializer}

    def constant(name: str, value: Any, kind: type[np.generic] = np.float32) -> str:
        graph.initializer.append(numpy_helper.from_array(np.asarray(value).astype(kind), name))
        return name

    coded = {
        name: [
            f"{name}.bytes",
            constant(f"{name}.step", code.step),
            constant(f"{name}.zero", code.zero, np.uint8),
        ]
        for name, code in codes.items()
    }
    first = coded[chain[0].input[0]][0]
    nodes = [helper.make_node("Transpose", [graph.input[0].name], [first], perm=[0, 3, 1, 2])]
    for node in chain:
        source, out = node.input[0], node.output[0]
        (made, *out_code), inputs = coded[out], coded[source]
        if node.op_type == "Add":
            inputs = [*inputs, *coded[node.input[1]], *out_code]
            nodes.append(helper.make_node("QLinearAdd", inputs, [made], domain="com.microsoft"))
            continue
        filters, bias = (torch.tensor(numpy_helper.to_array(weights[n])) for n in node.input[1:])
        steps, scales, sums = _round(filters, bias, moments[out], codes[source], codes[out])
        inputs = [*inputs, constant(f"{out}.filters", steps, np.int8)]
        inputs += [constant(f"{out}.scales", scales), constant(f"{out}.none", 0, np.int8)]
        inputs += [*out_code, constant(f"{out}.bias", sums, np.int32)]
        nodes.append(helper.make_node("QLinearConv", inputs, [made]))
        nodes[-1].attribute.extend(node.attribute)
    for name in (node.output[0] for node in chain):
        shares = constant(f"{name}.shares", codes[name].shares.view(-1, 1, 1))
        nodes.append(helper.make_node("DequantizeLinear", coded[name], [f"{name}.even"]))
        nodes.append(helper.make_node("Mul", [f"{name}.even", shares], [name]))
    replaced = {node.output[0] for node in chain}
    keep_used(model, [*nodes, *(node for node in graph.node if node.output[0] not in replaced)])


def _opening_chain(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """A convolution takes over its ReLU's output, since bytes from zero up clip by themselves."""
    uses = Counter(name for node in graph.node for name in node.input)
    scaled_pixels = _scaled_pixels(graph)
    chain: dict[str, onnx.NodeProto] = {}
    for node in graph.node:
        joins = [name in chain for name in node.input]
        if (
            node.op_type == "Conv"
            and len(joins) == 3
            and (joins[0] or node.input[0] == scaled_pixels)
        ) or (node.op_type == "Add" and all(joins)):
            chain[node.output[0]] = deepcopy(node)
        elif node.op_type == "Relu" and joins[0] and uses[node.input[0]] == 1:
            chain[node.output[0]] = chain.pop(node.input[0])
            chain[node.output[0]].output[0] = node.output[0]
    return list(chain.values())


def _scaled_pixels(graph: onnx.GraphProto) -> str:
    """The output of `Standardise`, which ends in the first product that the pixels reach."""
    reached = {graph.input[0].name}
    for node in graph.node:
        if node.op_type != "Shape" and reached.intersection(node.input):
            if node.op_type == "Mul":
                return str(node.output[0])
            reached.update(node.output)
    return ""


def _observe(
    model: onnx.ModelProto, chain: list[onnx.NodeProto], photos: Iterable[Pixels]
) -> tuple[dict[str, Tensor], dict[str, Tensor], dict[str, Tensor]]:
    """By output: its channels' lows and highs, and the second moments of a convolution's input."""
    names = [chain[0].input[0], *(node.output[0] for node in chain)]
    probe = deepcopy(model)
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(
        probe.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    shapes = {tensor.name: tensor.dims for tensor in model.graph.initializer}
    lows: dict[str, Tensor] = defaultdict(lambda: torch.zeros(()))
    highs, moments = copy(lows), copy(lows)
    for pixels in photos:
        arrays = session.run(names, {"pixels": pixels[np.newaxis]})
        maps = dict(zip(names, map(torch.from_numpy, arrays), strict=True))
        for node in chain:
            out = node.output[0]
            lows[out] = lows[out].minimum(maps[out].amin((0, 2, 3)))
            highs[out] = highs[out].maximum(maps[out].amax((0, 2, 3)))
            if node.op_type == "Conv":
                _, depth, *kernel = shapes[node.input[1]]
                given = {one.name: helper.get_attribute_value(one) for one in node.attribute}
                options = (given["dilations"], given["pads"][:2], given["strides"])
                patches = nn.functional.unfold(maps[node.input[0]], tuple(kernel), *options)
                patches = patches.view(-1, depth * kernel[0] * kernel[1], patches.shape[2])
                patches = nn.functional.pad(patches, (0, 0, 0, 1), value=1)  # For the bias.
                moments[out] = moments[out] + patches @ patches.mT
    return lows, highs, moments


def _choose_codes(
    chain: list[onnx.NodeProto], lows: dict[str, Tensor], highs: dict[str, Tensor]
) -> dict[str, _Code]:
    """All that are summed together must give each channel the same share."""
    families = {name: {name} for name in highs}
    for node in chain:
        if node.op_type == "Add":
            joined = {node.output[0]}.union(*(families[name] for name in node.input))
            families |= dict.fromkeys(joined, joined)
    codes = {}
    for name, family in families.items():
        peaks = torch.stack([highs[one].maximum(-lows[one]) for one in family]).amax(0).double()
        # Fully even ranges would only move the unevenness into the next layer's weights.
        shares = (peaks / peaks.max()).nan_to_num(1).clamp(min=0.01) ** _EVENNESS
        low, high = float((lows[name] / shares).min()), float((highs[name] / shares).max())
        step = (high - low) / 255 or 1
        codes[name] = _Code(step, round(-low / step), shares, torch.zeros_like(shares))
    return codes


def _round(
    filters: Tensor, bias: Tensor, moments: Tensor, source: _Code, out: _Code
) -> tuple[Tensor, Tensor, Tensor]:
    """The filters in whole steps, each filter's step, and the bias in steps of the sum."""
    groups, area = len(moments), filters.shape[2] * filters.shape[3]

    def by_column(values: Tensor) -> Tensor:
        return values.view(groups, 1, -1).repeat_interleave(area, 2)

    shares = nn.functional.pad(by_column(source.shares), (0, 1), value=1)
    rows = torch.cat([filters.flatten(1), bias[:, None]], 1).double()
    rows = (rows / out.shares[:, None]).view(groups, -1, rows.shape[1])
    shift = (rows[..., :-1] * by_column(source.offsets)).sum(2)
    rows, moments = rows * shares, moments.double() / shares / shares.mT
    scales = rows[..., :-1].abs().amax(2).clamp(min=1e-6) / STEPS
    diagonal = moments.diagonal(dim1=1, dim2=2)
    diagonal[:, :-1] += _DAMPING * diagonal[:, :-1].mean(1, keepdim=True) + 1e-6
    spread = torch.linalg.cholesky(moments.inverse(), upper=True)
    steps = torch.empty_like(rows[..., :-1])
    for column in range(steps.shape[2]):
        steps[..., column] = (rows[..., column] / scales).round().clamp(-STEPS, STEPS)
        error = rows[..., column] - steps[..., column] * scales
        rows -= error[..., None] * (spread[:, column] / spread[:, column, column, None])[:, None]
    sums = ((rows[..., -1] + shift) / scales / source.step).round().clamp(-(2**30), 2**30)
    return steps.view(filters.shape), scales.flatten(), sums.flatten()
