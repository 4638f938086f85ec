"""Torch-TensorRT's lowering, whose graph PyTorch's kernels run in place of an engine."""

import contextlib
import copy
import importlib
import importlib.machinery
import importlib.metadata
import sys
import types
from typing import Any
from unittest import mock

import torch
from torch.export import ExportedProgram

from conformance_worker.exported.arrays import as_outputs, output_examples
from conformance_worker.exported.compiler import Compiler
from conformance_worker.exported.function import Function
from conformance_worker.exported.operators import refusal_by_torch_tensorrt
from conformance_worker.protocol import Json


def import_lowering() -> Any:
    """Its passes call neither TensorRT nor a GPU, but the packages around them do on import."""
    root = importlib.metadata.distribution("torch-tensorrt").locate_file("torch_tensorrt")
    spec = importlib.machinery.ModuleSpec("tensorrt", None)
    sys.modules["tensorrt"] = mock.MagicMock(__version__="11.1.0", __path__=[], __spec__=spec)
    for folder in ("", "/dynamo", "/dynamo/conversion", "/dynamo/conversion/impl"):
        package = types.ModuleType("torch_tensorrt" + folder.replace("/", "."))
        package.__path__ = [f"{root}{folder}"]
        sys.modules[package.__name__] = package
    gpu: dict[str, Any] = {"current_device": lambda: 0, "get_device_capability": lambda *_: (9, 0)}
    with mock.patch.multiple(torch.cuda, **gpu):
        lowering = importlib.import_module("torch_tensorrt.dynamo.lowering")
    lowering._decompositions.default_device = lambda: "cpu"
    return lowering


LOWERING = import_lowering()


class Engine(torch.fx.Interpreter):  # type: ignore[misc]
    """An engine's tensors have no strides, so the passes need not keep any."""

    def call_function(self, target: Any, arguments: Any, keywords: Any) -> Any:
        if target in (torch.ops.aten.view.default, torch.ops.aten.view_as_complex.default):
            arguments = (arguments[0].clone(memory_format=torch.contiguous_format), *arguments[1:])
        return target(*arguments, **keywords)


def lowered(program: ExportedProgram, *, use_complex_decomposition: bool = True) -> Function:
    """The steps of `torch_tensorrt.dynamo.compile`, up to partitioning."""
    from torch_tensorrt.dynamo._settings import CompilationSettings

    examples = output_examples(program)
    settings = CompilationSettings(device=None, use_complex_decomposition=use_complex_decomposition)
    program = LOWERING.pre_export_lowering(program, settings)
    program = program.run_decompositions(LOWERING.get_decompositions(False))
    module = LOWERING.post_lowering(program.module(), settings)
    names = [node.name for node in module.graph.find_nodes(op="placeholder")]

    def run(*inputs: torch.Tensor) -> list[torch.Tensor]:
        unpacked = [
            torch.view_as_real(tensor) if name.endswith("_unpacked_complex") else tensor
            for name, tensor in zip(names, inputs, strict=True)
        ]
        outputs = Engine(module).run(*unpacked, enable_io_processing=False)
        return as_outputs(torch.utils._pytree.tree_leaves(outputs), examples)

    return run


def older_rewrite(program: ExportedProgram, options: Json) -> Json:
    """One operator that the newer complex rewrite lacks sends the whole graph to the older."""
    adapter = sys.modules[f"{LOWERING.__name__}.passes.complex_decomposition_adapter"]
    older = adapter.complex_graph_detection
    with mock.patch.object(adapter, older.__name__, wraps=older) as spy:
        if options.get("use_complex_decomposition", True):
            with contextlib.suppress(Exception):
                lowered(copy.deepcopy(program))
    return {"use_complex_decomposition": False} if spy.called else {}


COMPILER = Compiler(
    layers={"tensorrt-passes": lowered},
    packages=("torch-tensorrt",),
    refusal=refusal_by_torch_tensorrt,
    fallback=older_rewrite,
    declaration={
        "reports": {
            "tracker": "torch-tensorrt",
            "remark": "with PyTorch's kernels in place of an engine",
        }
    },
)
