"""Generated photos, data sets and models with known answers."""

import io
import json
import socket

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image, ImageDraw

TINTS = {"blue": (40, 40, 170), "green": (40, 170, 40), "red": (170, 40, 40)}


def scene(seed=0, size=(160, 120), tint=(110, 130, 90)):
    """Sharp random shapes around one colour. No two seeds are alike."""
    rng = np.random.default_rng(seed)
    image = Image.new("RGB", size, tint)
    draw = ImageDraw.Draw(image)
    for _ in range(150):
        corners = rng.random(2) * size + rng.normal(0, max(size) / 14, (3, 2))
        colour = (np.array(tint) + rng.normal(0, 10, 3) + rng.uniform(-40, 80)).clip(0, 255)
        draw.polygon(corners.ravel().tolist(), tuple(colour.astype(int).tolist()))
    return image


def encoded(image, kind="JPEG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def colour_dataset(root, counts=(("train", 8), ("val", 3), ("test", 4))):
    seed = 0
    for split, count in counts:
        for label, tint in TINTS.items():
            for _ in range(count):
                seed += 1
                save(scene(seed, tint=tint), root / split / label / f"{seed}.jpg")
    return root


def linear_model(path, labels, outputs, *, tomato=True, version=1, **calibration):
    """`outputs` maps each name to (weights, bias), applied to the photo's mean colour."""
    nodes = [
        helper.make_node("Cast", ["pixels"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("ReduceMean", ["floats"], ["colour"], axes=[1, 2], keepdims=0),
    ]
    constants = []
    for name, (weights, bias) in outputs.items():
        constants.append(numpy_helper.from_array(np.float32(weights), f"{name}.w"))
        constants.append(numpy_helper.from_array(np.float32(bias), f"{name}.b"))
        nodes.append(helper.make_node("Gemm", ["colour", f"{name}.w", f"{name}.b"], [name]))
    graph = helper.make_graph(
        nodes,
        "linear",
        [helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["n", 224, 224, 3])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        constants,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=10)
    spec = {
        "format_version": version,
        "recipe": "linear",
        "labels": list(labels),
        "tomato": tomato,
        "parameters": 12,
        "preprocessing": {"size": 224},
        "calibration": calibration,
    }
    helper.set_model_props(model, {"leafscout": json.dumps(spec)})
    onnx.save(model, path)
    return path


def fixed_model(path, probabilities, subject=(0.97, 0.01, 0.01, 0.01), **options):
    """Gives the same probabilities for every photo."""
    rows = {"logits": list(probabilities.values()), "subject_logits": subject}
    outputs = {name: (np.zeros((3, len(row))), np.log(row)) for name, row in rows.items()}
    rules = {"diagnose_from": 0.8, "refuse_below": 0.3, "doubt_below": 0.7} | options
    return linear_model(path, probabilities, outputs, **rules)


def colour_model(path, labels=("red", "green", "blue")):
    """Names the strongest channel."""
    return linear_model(path, labels, {"logits": (np.eye(3) / 50, np.zeros(3))}, tomato=False)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
