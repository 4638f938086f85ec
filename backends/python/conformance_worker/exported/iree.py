"""IREE's importer for PyTorch, its compiler for the CPU, and its runtime."""

import functools
import re
from collections.abc import Callable
from typing import Any

import iree.compiler
import iree.runtime
import ml_dtypes
import numpy as np
import torch
from iree.compiler.extras.fx_importer import FxImporter
from iree.compiler.ir import Context
from iree.turbine.aot.decompositions import current_aot_decompositions
from torch.export import ExportedProgram

from conformance_worker.exported.arrays import output_examples
from conformance_worker.exported.compiler import Compiler, DeclinedError, operators_in
from conformance_worker.exported.function import Function
from conformance_worker.exported.operators import being_translated


# A reduction sends the same module again and again, with other data.
@functools.lru_cache(16)
def load(module: str, dialect: str) -> Callable[..., list[Any]]:
    """Compiles a module of MLIR. What that gives takes NumPy's arrays, and returns them."""
    flags = ["--iree-llvmcpu-target-cpu=host", "--mlir-disable-threading"]
    if "f64" in module:
        # Only the system's C library has functions such as `sin` in double precision.
        flags += ["--iree-input-demote-f64-to-f32=false", "--iree-llvmcpu-link-embedded=false"]
    binary = iree.compiler.compile_str(
        module, input_type=dialect, target_backends=["llvm-cpu"], extra_args=flags
    )
    loaded = iree.runtime.load_vm_flatbuffer(binary, driver="local-sync")

    def run(*inputs: Any) -> list[Any]:
        results = loaded.main(*inputs)
        if not isinstance(results, tuple | list):
            results = [] if results is None else [results]
        return [np.array(result.to_host()) for result in results]

    return run


def execute(module: str, inputs: list[Any]) -> list[Any]:
    """For StableHLO."""
    return load(module, "stablehlo")(*inputs)


def to_array(tensor: torch.Tensor) -> Any:
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return tensor.numpy()


def to_tensor(array: Any, example: torch.Tensor) -> torch.Tensor:
    # Its integers have no sign of their own.
    if array.dtype == np.int8 and example.dtype == torch.uint8:
        array = array.view(np.uint8)
    if array.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def imported(program: ExportedProgram) -> Function:
    examples = output_examples(program)
    importer = FxImporter(context=Context())
    importer.import_frozen_program(program.run_decompositions(current_aot_decompositions()))
    try:
        main = load(module := str(importer.module), "torch")
    except iree.compiler.CompilerToolError as error:
        # Where an operator is left over, it may name only an argument's constant or list.
        if re.search(r"failed to legalize operation 'torch\.(constant|prim)\.", str(error)):
            raise DeclinedError(f"IREE lacks one of {operators_in(module)}") from error
        raise

    def run(*inputs: torch.Tensor) -> list[torch.Tensor]:
        outputs = main(*map(to_array, inputs))
        # The new values of inputs that it writes to come first.
        return list(map(to_tensor, outputs[len(outputs) - len(examples) :], examples))

    return run


def headline(text: str) -> str | None:
    """The compiler's first complaint, less the operation that it prints, or else where it died."""
    if complaint := re.search(
        r"(?:error: |Assertion `|LLVM ERROR: )(.*?)(: [%\"]| loc\(|\n)", text
    ):
        return complaint[1][:300]
    if frame := re.search(
        r"#\d+ \w+ mlir::iree_compiler::(?:\(anon.*?\)::|\w+::)*?(\w+::\w+)\(", text
    ):
        return f"iree-compile died in {frame[1]}"
    return None


def refusal(error: BaseException) -> str | None:
    """It names an operation of its input that nothing lowers. One of its own making is a fault."""
    text = str(error)
    illegal = re.search(r"error: failed to legalize operation '([\w.]+)'(.*)", text)
    if illegal and illegal[1] == "torch.operator":
        return f"IREE lacks {operators_in(illegal[2]) or 'a custom operator'}"
    if illegal and illegal[1].startswith(("torch.aten.", "torch.prims.", "stablehlo.", "chlo.")):
        return f"IREE lacks this use of {illegal[1].removeprefix('torch.')}"
    if isinstance(error, NotImplementedError) and (operator := being_translated(error)):
        return f"IREE's importer lacks {operator}"
    return None


COMPILER = Compiler(
    layers={"iree": imported},
    packages=("iree-base-compiler", "iree-base-runtime", "iree-turbine"),
    refusal=refusal,
    headline=headline,
    declaration={"reports": {"tracker": "iree"}},
)
