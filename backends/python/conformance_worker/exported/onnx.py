"""PyTorch's ONNX exporter, its optimiser, and ONNX Runtime."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import Any
from unittest import mock

import onnxruntime
import onnxscript  # noqa: F401
import torch
from torch.export import ExportedProgram
from torch.onnx._internal.exporter._registration import ONNXRegistry

from conformance_worker.exported.arrays import as_array, as_outputs, output_examples
from conformance_worker.exported.compiler import Compiler, operators_in
from conformance_worker.exported.function import Function
from conformance_worker.protocol import Announce, Json


def on_runtime(program: ExportedProgram, optimize: bool, level: Any) -> Function:
    examples = output_examples(program)
    model = torch.onnx.export(program, dynamo=True, optimize=optimize, verbose=False).model_proto
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.graph_optimization_level = level
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), settings, providers=["CPUExecutionProvider"]
    )
    names = [value.name for value in session.get_inputs()]

    def run(*inputs: torch.Tensor) -> list[torch.Tensor]:
        feed = dict(zip(names, map(as_array, inputs), strict=True))
        return as_outputs(session.run(None, feed), examples)

    return run


def unoptimised(program: ExportedProgram) -> Function:
    return on_runtime(program, False, onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL)


def optimised_by_exporter(program: ExportedProgram) -> Function:
    return on_runtime(program, True, onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL)


def optimised_by_both(program: ExportedProgram) -> Function:
    return on_runtime(program, True, onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL)


def refusal(error: BaseException) -> str | None:
    kind, text = type(error).__name__, str(error)
    if kind == "DispatchError":
        values = "complex" if "complex-valued input" in text else "real"
        return f"the exporter lacks {operators_in(text)} for {values} values"
    if kind == "NotImplemented" and (kernel := re.search(r"implementation for (\w+)", text)):
        return f"ONNX Runtime lacks a kernel for {kernel[1]} in that dtype"
    return None


_registry = staticmethod(functools.cache(ONNXRegistry.from_torchlib))


@contextlib.contextmanager
def with_one_registry(program: Json, announce: Announce) -> Iterator[Json]:
    """The exporter would list its translations anew for each model, which takes longest of all."""
    with mock.patch.object(ONNXRegistry, "from_torchlib", _registry):
        yield {}


COMPILER = Compiler(
    layers={
        "onnx-exporter": unoptimised,
        "onnx-optimiser": optimised_by_exporter,
        "onnx": optimised_by_both,
    },
    packages=("onnxruntime", "onnxscript", "onnx-ir", "onnx"),
    refusal=refusal,
    surroundings=with_one_registry,
)
