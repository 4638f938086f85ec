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
from onnx.reference import ReferenceEvaluator
from torch.export import ExportedProgram
from torch.onnx._internal.exporter._registration import ONNXRegistry

from conformance_worker.exported.arrays import as_array, as_outputs, output_examples
from conformance_worker.exported.compiler import Compiler, causes_of, operators_in
from conformance_worker.exported.function import Function
from conformance_worker.exported.operators import all_but
from conformance_worker.protocol import Announce, Json

_LIMIT = r"only .* supported|\w+ not implemented for"


def load(model: Any, rewrite_graph: bool = False) -> Any:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    if not rewrite_graph:
        settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(model.SerializeToString(), settings, providers).run


def interpret(model: Any) -> Any:
    """By ONNX's own reference. A model that is broken gets the runtime's error all the same."""
    on_runtime = load(model)

    def run(outputs: None, feed: dict[str, Any]) -> Any:
        try:
            return ReferenceEvaluator(model).run(outputs, feed)
        except Exception:
            return on_runtime(outputs, feed)

    return run


def through_onnx(program: ExportedProgram, optimize: bool, engine: Function) -> Function:
    examples = output_examples(program)
    model = torch.onnx.export(program, dynamo=True, optimize=optimize, verbose=False).model_proto
    names, run = [value.name for value in model.graph.input], engine(model)
    return lambda *inputs: as_outputs(
        run(None, dict(zip(names, map(as_array, inputs), strict=True))), examples
    )


def exported(program: ExportedProgram) -> Function:
    return through_onnx(program, False, interpret)


def optimised(program: ExportedProgram) -> Function:
    return through_onnx(program, True, interpret)


def on_kernels(program: ExportedProgram) -> Function:
    return through_onnx(program, True, load)


def deployed(program: ExportedProgram) -> Function:
    return through_onnx(program, True, functools.partial(load, rewrite_graph=True))


def refusal(error: BaseException) -> str | None:
    kind, text = type(error).__name__, str(error)
    *_, root = causes_of(error)
    if kind == "DispatchError":
        values = "complex" if "complex-valued input" in text else "real"
        overload = re.search(r"op='([\w.]+)', overload='(\w+)'", text)
        name = (
            ".".join(overload.groups())
            if overload
            else text.partition(". ")[0].rpartition(" for ")[2]
        )
        return f"the exporter lacks {name.removesuffix('.default')} for {values} values"
    is_limit = isinstance(root, NotImplementedError) or re.match(_LIMIT, str(root))
    if is_limit and "Error when translating node" in text:
        return f"the exporter lacks this use of {operators_in(text)}: {root}".removesuffix(": ")
    if kind == "NotImplemented" and (kernel := re.search(r"implementation for (\w+)", text)):
        return f"ONNX Runtime lacks a kernel for {kernel[1]} in that dtype"
    if kernel := re.search(r"data type is not supported with (\w+)", text):
        return f"ONNX Runtime lacks a kernel for {kernel[1]} in that dtype"
    return None


_COMPLEX_COMPOSITES = (
    *("@fourier", "rsub", "positive", "real", "imag", "isreal", "kron", "contiguous", "narrow"),
    *("reshape", "flatten", "ravel", "unflatten", "movedim", "adjoint", "fliplr", "flipud"),
    *("rot90", "resolve_conj", "resolve_neg"),
)
_registry = staticmethod(functools.cache(ONNXRegistry.from_torchlib))


@contextlib.contextmanager
def with_one_registry(switches: Json, announce: Announce) -> Iterator[Json]:
    """The exporter would list its translations anew for each model, which takes longest of all."""
    with mock.patch.object(ONNXRegistry, "from_torchlib", _registry):
        yield {}


def translated() -> list[str]:
    """It falls back on PyTorch's decompositions, some of which only call a primitive alike."""
    own, decomposed = (
        {operators_in(str(target)).partition(".")[2] for target in table}
        for table in (_registry().functions, torch._decomp.decomposition_table)
    )
    primitives = set(torch.ops.prims)
    return [*own, *(name for name in decomposed if name.removeprefix("special_") not in primitives)]


def complex_forms() -> list[str]:
    """Those that have a translation for complex values, and those that are made of them."""
    translations = (each for group in _registry().functions.values() for each in group)
    names = {operators_in(str(each.fx_target)) for each in translations if each.is_complex}
    return [f"{name}(complex)" for name in [*sorted(names), *_COMPLEX_COMPOSITES] if name]


COMPILER = Compiler(
    layers={
        "onnx-exporter": exported,
        "onnx-optimiser": optimised,
        "onnxruntime-kernels": on_kernels,
        "onnx": deployed,
    },
    packages=("onnxruntime", "onnxscript", "onnx-ir", "onnx"),
    refusal=refusal,
    noise=r"\[ONNXRuntimeError\] : \d+ : \w+ : |(?<=[Nn]ode |eter )\([\w.]*\) ?|(?<=tensor)\(\w+\)",
    declaration={
        "operators": [*all_but(translated()), *complex_forms()],
        # The exporter lacks complex32, and the runtime has next to no kernels for bfloat16.
        "dtypes": ["bool", "@int", "float16", "float32", "float64", "complex64", "complex128"],
        "reports": {
            "tracker": "onnxruntime",
            "trackers": {"onnx-exporter": "pytorch-onnx", "onnx-optimiser": "onnxscript"},
        },
    },
    surroundings=with_one_registry,
)
