"""Make a model smaller and faster, at a small cost in precision."""

from collections.abc import Iterator

import numpy as np
import onnx
from onnx import helper, numpy_helper

# Smaller matrices are in the first layers and the heads, where rounding costs the most.
_SMALLEST = 2**17
# Half of a byte's range: without VNNI, a processor's sum of two larger products overflows.
_STEPS = 63
_LEAST_PEAK = 0.1


def quantize(model: onnx.ModelProto) -> None:
    graph = model.graph
    large = {
        t.name: t for t in graph.initializer if len(t.dims) == 2 and np.prod(t.dims) >= _SMALLEST
    }
    nodes: list[onnx.NodeProto] = []
    for node in graph.node:
        matrix = large.get(node.input[1]) if node.op_type == "MatMul" else None
        nodes += [node] if matrix is None else _integer_product(graph, node, matrix)
    if len(nodes) > len(graph.node):
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    used = {name for node in nodes for name in node.input}
    constants = [tensor for tensor in graph.initializer if tensor.name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, constants))
    _store_in_half_precision(graph)


def _integer_product(
    graph: onnx.GraphProto, product: onnx.NodeProto, matrix: onnx.TensorProto
) -> Iterator[onnx.NodeProto]:
    """Each token is first scaled by its peak, so a transformer's few huge ones spoil no others."""
    weights, tokens, out = numpy_helper.to_array(matrix), product.input[0], product.output[0]
    scales = np.maximum(np.abs(weights).max(0), 1e-12) / _STEPS
    constants = {
        f"{out}.steps": np.round(weights / scales).astype(np.int8),
        f"{out}.scales": scales,
        f"{out}.axis": np.array([-1], np.int64),
        f"{out}.least": np.array(_LEAST_PEAK, np.float32),
    }
    graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in constants.items())
    yield helper.make_node("ReduceMax", [tokens, f"{out}.axis"], [f"{out}.max"])
    yield helper.make_node("Max", [f"{out}.max", f"{out}.least"], [f"{out}.peak"])
    yield helper.make_node("Div", [tokens, f"{out}.peak"], [f"{out}.even"])
    factors = [f"{out}.even", f"{out}.steps", f"{out}.scales"]
    yield helper.make_node("DynamicQuantizeMatMul", factors, [f"{out}.raw"], domain="com.microsoft")
    yield helper.make_node("Mul", [f"{out}.raw", f"{out}.peak"], [out])


def _store_in_half_precision(graph: onnx.GraphProto) -> None:
    """Filters become float32 again when the model loads, so only the file changes."""
    filters = {node.input[1] for node in graph.node if node.op_type in {"Conv", "Gemm"}}
    for tensor in graph.initializer:
        if (name := tensor.name) in filters:
            half = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
            cast = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)
