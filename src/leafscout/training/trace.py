"""A torch module as an ONNX graph."""

import logging
import warnings

import numpy as np
import onnx
import torch

from leafscout.diagnosis.preprocess import Preprocessing


def trace(module: torch.nn.Module, preprocessing: Preprocessing) -> onnx.ModelProto:
    """It takes a batch of `pixels`. A dictionary's keys name its outputs."""
    pixels = torch.from_numpy(np.stack([preprocessing.blank()] * 2))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        outputs = module(pixels)
        program = torch.onnx.export(
            module,
            (pixels,),
            input_names=["pixels"],
            output_names=list(outputs) if isinstance(outputs, dict) else None,
            dynamic_shapes=({0: "photos"},),
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    # These hold stack traces, with this machine's paths.
    for parts in ([graph], graph.node, graph.value_info, graph.input, graph.output):
        for part in parts:
            part.ClearField("metadata_props")
    return model
