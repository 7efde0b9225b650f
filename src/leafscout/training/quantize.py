"""Make a model smaller and faster, at a small cost in precision."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

_SMALLEST = 2**14


def quantize(model: onnx.ModelProto) -> None:
    if _multiply_in_eight_bits(model.graph):
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    _store_in_half_precision(model.graph)


def _multiply_in_eight_bits(graph: onnx.GraphProto) -> bool:
    """Replace each product with a large constant matrix by ONNX Runtime's `MatMulNBits`.

    It scales the activations block by block, so a transformer's few huge ones spoil no others.
    """
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        matrix = constants.get(node.input[1]) if node.op_type == "MatMul" else None
        if matrix is None or len(matrix.dims) != 2:
            continue
        depth, width = matrix.dims
        block = next((b for b in (128, 64, 32) if depth % b == 0), None)
        if not block or depth * width < _SMALLEST:
            continue
        blocks = numpy_helper.to_array(matrix).T.reshape(width, -1, block)
        scales = np.maximum(np.abs(blocks).max(2, keepdims=True), 1e-12) / 127
        steps = (np.round(blocks / scales) + 128).astype(np.uint8)
        names = [f"{node.output[0]}.steps", f"{node.output[0]}.scales"]
        graph.initializer.append(numpy_helper.from_array(steps, names[0]))
        graph.initializer.append(numpy_helper.from_array(scales[..., 0], names[1]))
        node.CopyFrom(
            helper.make_node(
                "MatMulNBits",
                [node.input[0], *names],
                list(node.output),
                node.name,
                domain="com.microsoft",
                K=depth,
                N=width,
                bits=8,
                block_size=block,
                accuracy_level=4,
            )
        )
    used = {name for node in graph.node for name in node.input}
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in used:
            del graph.initializer[index]
    return any(node.op_type == "MatMulNBits" for node in graph.node)


def _store_in_half_precision(graph: onnx.GraphProto) -> None:
    """Filters become float32 again when the model loads, so only the file changes."""
    filters = {node.input[1] for node in graph.node if node.op_type in {"Conv", "Gemm"}}
    for tensor in graph.initializer:
        if (name := tensor.name) in filters:
            half = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
            cast = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)
