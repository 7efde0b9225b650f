"""Make a model smaller and faster, at a small cost in precision."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

# Smaller matrices cost little time, and give the answers.
_SMALLEST = 2**15
# Half of a byte's range: without VNNI, a processor's sum of two larger products overflows.
STEPS = 63
_LEAST_PEAK = 0.1
_SMALLEST_ROUNDED = 512


def use_integer_products(model: onnx.ModelProto) -> None:
    graph = model.graph
    large = {
        t.name: t for t in graph.initializer if len(t.dims) == 2 and np.prod(t.dims) >= _SMALLEST
    }
    normalised = {node.output[0] for node in graph.node if node.op_type == "LayerNormalization"}
    nodes: list[onnx.NodeProto] = []
    for node in graph.node:
        if node.op_type == "Gelu":  # Nearly twice as quick, and it errs far less than a byte does.
            node.ClearField("attribute")
            node.attribute.append(helper.make_attribute("approximate", "tanh"))
        matrix = large.get(node.input[1]) if node.op_type == "MatMul" else None
        if matrix is None:
            nodes.append(node)
        elif node.input[0] in normalised:
            nodes.append(_integer_product(graph, matrix, node.input[0], node.output[0]))
        else:
            nodes += _evened_product(graph, matrix, node.input[0], node.output[0])
    keep_used(model, nodes)


def keep_used(model: onnx.ModelProto, nodes: list[onnx.NodeProto]) -> None:
    """Give the model those of `nodes`, and of its constants, that its outputs need."""
    graph, kept = model.graph, []
    used = {output.name for output in graph.output}
    for node in reversed(nodes):
        if used.intersection(node.output):
            kept.append(node)
            used.update(node.input)
    for domain in {node.domain for node in kept} - {opset.domain for opset in model.opset_import}:
        model.opset_import.append(helper.make_opsetid(domain, 1))
    constants = [tensor for tensor in graph.initializer if tensor.name in used]
    graph.CopyFrom(helper.make_graph(kept[::-1], graph.name, graph.input, graph.output, constants))


def _integer_product(
    graph: onnx.GraphProto, matrix: onnx.TensorProto, tokens: str, out: str
) -> onnx.NodeProto:
    weights = numpy_helper.to_array(matrix)
    scales = np.maximum(np.abs(weights).max(0), 1e-12) / STEPS
    constants = {
        f"{out}.steps": np.round(weights / scales).astype(np.int8),
        f"{out}.scales": scales,
    }
    graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in constants.items())
    factors = [tokens, *constants]
    return helper.make_node("DynamicQuantizeMatMul", factors, [out], domain="com.microsoft")


def _evened_product(
    graph: onnx.GraphProto, matrix: onnx.TensorProto, tokens: str, out: str
) -> Iterator[onnx.NodeProto]:
    """Each token is first scaled by its peak, so a transformer's few huge ones spoil no others."""
    constants: dict[str, NDArray[Any]] = {
        f"{out}.axis": np.array([-1], np.int64),
        f"{out}.least": np.array(_LEAST_PEAK, np.float32),
    }
    graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in constants.items())
    yield helper.make_node("ReduceMax", [tokens, f"{out}.axis"], [f"{out}.max"])
    yield helper.make_node("Max", [f"{out}.max", f"{out}.least"], [f"{out}.peak"])
    yield helper.make_node("Div", [tokens, f"{out}.peak"], [f"{out}.even"])
    yield _integer_product(graph, matrix, f"{out}.even", f"{out}.raw")
    yield helper.make_node("Mul", [f"{out}.raw", f"{out}.peak"], [out])


def store_in_half_precision(graph: onnx.GraphProto) -> None:
    """Filters become float32 again when the model loads, so only the file changes."""
    filters = {node.input[1] for node in graph.node if node.op_type in {"Conv", "Gemm"}}
    for tensor in graph.initializer:
        if (name := tensor.name) in filters:
            half = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
            cast = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)


def store_in_eight_bits(graph: onnx.GraphProto) -> None:
    """Each filter has its own scale. They become float32 again when the model loads."""
    filters = {node.input[1] for node in graph.node if node.op_type == "Conv"}
    for tensor in list(graph.initializer):
        if (name := tensor.name) not in filters or np.prod(tensor.dims) < _SMALLEST_ROUNDED:
            continue
        weights = numpy_helper.to_array(tensor)
        scales = np.maximum(np.abs(weights).max((1, 2, 3), keepdims=True), 1e-12) / 127
        steps = np.round(weights / scales).astype(np.int8)
        tensor.CopyFrom(numpy_helper.from_array(steps, f"{name}.q"))
        graph.initializer.append(numpy_helper.from_array(scales, f"{name}.s"))
        graph.node.insert(0, helper.make_node("Mul", [f"{name}.f", f"{name}.s"], [name]))
        cast = helper.make_node("Cast", [f"{name}.q"], [f"{name}.f"], to=onnx.TensorProto.FLOAT)
        graph.node.insert(0, cast)
    del graph.value_info[:]
