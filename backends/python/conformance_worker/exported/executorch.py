"""ExecuTorch's lowering and its runtime, with its own kernels alone and with XNNPACK's."""

import contextlib
import os
import re
import tempfile

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.extension.pybindings.portable_lib import _unsafe_reset_threadpool
from executorch.runtime import Runtime
from torch.export import ExportedProgram

from conformance_worker.exported.compiler import Compiler, DeclinedError, operators_in
from conformance_worker.exported.function import Function
from conformance_worker.exported.operators import all_but

_unsafe_reset_threadpool(1)


def log_of(failing: Function) -> str:
    """The runtime raises only a number, and writes what is wrong to standard error."""
    with tempfile.TemporaryFile("w+") as log, open(os.dup(2)) as original:
        os.dup2(log.fileno(), 2)
        with contextlib.suppress(RuntimeError):
            failing()
        os.dup2(original.fileno(), 2)
        log.seek(0)
        return log.read()


def on_runtime(program: ExportedProgram, *, xnnpack: bool = True) -> Function:
    if any(str(symbol).startswith("s") for symbol in program.range_constraints):
        raise DeclinedError("ExecuTorch needs an upper bound for each dynamic size of an input")
    count = len(program.graph_signature.user_outputs)
    partitioners = [XnnpackPartitioner()] if xnnpack else []
    lowered = to_edge_transform_and_lower(program, partitioner=partitioners).to_executorch()

    def execute(inputs: tuple[torch.Tensor, ...]) -> list[torch.Tensor]:
        method = Runtime.get().load_program(lowered.buffer).load_method("forward")
        outputs = list(method.execute(inputs))
        # The new values of inputs that it writes to come first.
        return outputs[len(outputs) - count :]

    def run(*inputs: torch.Tensor) -> list[torch.Tensor]:
        try:
            return execute(inputs)
        except RuntimeError as error:
            raise RuntimeError(f"{log_of(lambda: execute(inputs))}{error}") from None

    return run


def without_xnnpack(program: ExportedProgram) -> Function:
    return on_runtime(program, xnnpack=False)


def refusal(error: BaseException) -> str | None:
    text = str(error)
    if lacking := re.search(r"Operator \S+ is not in Core ATen|kernel '\S+' not found", text):
        return f"ExecuTorch lacks {operators_in(lacking[0]) or lacking[0]}"
    if lacking := re.search(
        r"(?:Missing out variants|Unsupported control flow operator): (.*)", text
    ):
        return f"ExecuTorch lacks {operators_in(lacking[1]) or lacking[1]}"
    if text.startswith("These operators are taking Tensor inputs with mismatched dtypes"):
        operators = operators_in(" ".join(re.findall(r"<EdgeOpOverload: \S+", text)))
        return f"ExecuTorch lacks {operators} for these dtypes"
    if dtype := re.search(r"Unhandled dtype (\w+) for ([\w.]+)", text):
        return f"ExecuTorch lacks {dtype[2]} for {dtype[1]}"
    # A kernel that rejects a call outright, as for a dtype that it has no code for, checks `false`.
    limits = r"(?i:not (yet )?(supported|implemented)|unsupported|only support)|\(false\): *\n"
    if re.match(f".*({limits})", text):
        kernel = re.search(r"KernelCall failed .* operator (\S+):", text)
        return kernel and f"ExecuTorch lacks this use of {kernel[1]}: {text.splitlines()[0]}"
    return None


def translated() -> set[str]:
    """It has a copying kernel for each view, and its passes replace the rest of these."""
    kernels = Runtime.get().operator_registry.operator_names
    names = {re.split(r"::|\.", kernel)[1] for kernel in kernels}
    return names | {name.removesuffix("_copy") for name in names} | {"detach", "empty_strided"}


COMPILER = Compiler(
    layers={"executorch-kernels": without_xnnpack, "executorch": on_runtime},
    packages=("executorch",),
    refusal=refusal,
    takes_core_operators=True,
    promises={"dynamic_sizes": False},
    noise=r"\[\w+\.cpp:\d+\] ",
    declaration={
        "reports": {"tracker": "executorch"},
        "operators": all_but(translated()),
        "dtypes": ["bool", "@int", "@float"],
    },
)
