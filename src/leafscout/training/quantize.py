"""Store and multiply large weight matrices as 8-bit integers."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

_SMALLEST = 2**14


def quantize(model: onnx.ModelProto) -> onnx.ModelProto:
    """Replace each product with a large constant matrix by ONNX Runtime's `MatMulNBits`.

    It scales the activations block by block, so a transformer's few huge ones spoil no others.
    """
    graph = model.graph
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
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model
