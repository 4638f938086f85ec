"""TVM's Relax front end, its default pipeline for LLVM, and its virtual machine."""

import os

os.environ["TVM_NUM_THREADS"] = "1"

import re
from typing import Any

import torch
import tvm
from torch.export import ExportedProgram
from tvm.relax.frontend.torch import from_exported_program
from tvm.relax.frontend.torch.exported_program_translator import ExportedProgramImporter

from conformance_worker.exported.compiler import Compiler
from conformance_worker.exported.function import Function
from conformance_worker.exported.operators import all_but, being_translated

_LACK = "not (yet )?supported|only (accepts|supports)|^Unsupported"


def to_tvm(tensor: torch.Tensor) -> Any:
    if tensor.numel() > 0:
        return tvm.runtime.from_dlpack(tensor)
    # It checks strides even here, where they mean nothing and PyTorch's are others.
    return tvm.runtime.empty(tensor.shape, str(tensor.dtype).removeprefix("torch."))


def on_virtual_machine(program: ExportedProgram) -> Function:
    executable = tvm.compile(from_exported_program(program), target="llvm")
    main = tvm.relax.VirtualMachine(executable, tvm.cpu())["main"]

    def run(*inputs: torch.Tensor) -> list[torch.Tensor]:
        return [torch.from_dlpack(output).clone() for output in main(*map(to_tvm, inputs))]

    return run


def refusal(error: BaseException) -> str | None:
    line, operator = str(error).partition("\n")[0], being_translated(error)
    if line.startswith("Unsupported function types"):
        return "TVM lacks " + ", ".join(re.findall(r"'([\w-]+)[^']*'", line))
    if dtype := re.search(r"relax\.([\w.]+).* requires the input tensor to have (\w+) dtype", line):
        return f"TVM has {operator or dtype[1]} only for {dtype[2]} dtypes"
    if line == "Unsupported input kind: InputKind.TOKEN":
        return "TVM lacks operators with effects, such as aten._linalg_check_errors"
    if line == "Exported graph produced no Relax outputs":
        return "TVM lacks programs without outputs"
    if limit := re.search(r"(\w+): (only support .*)", line):
        return f"TVM lacks this use of {limit[1]}: {limit[2]}"
    if re.match(r"the valid \w+ range is", line):
        return f"TVM declines the program: {line}"
    if re.search("Unsupported input dtype|only applies to float|not supported for \\w+ op", line):
        return f"TVM lacks {operator or 'an operator'} in that dtype: {line}"
    if operator and (isinstance(error, NotImplementedError) or re.search(_LACK, line)):
        return f"TVM lacks this use of {operator}: {line}"
    return None


COMPILER = Compiler(
    layers={"tvm": on_virtual_machine},
    packages=("apache-tvm", "apache-tvm-ffi"),
    refusal=refusal,
    takes_core_operators=True,
    # It prints an operator with all its fields, and an expression with the names of its variables.
    noise=r'ir\.Op\(.*?name="|", description=.*?support_level=\d+\)| +However, .*',
    declaration={
        "reports": {"tracker": "tvm"},
        "operators": all_but(
            name.partition(".")[0] for name in ExportedProgramImporter().convert_map
        ),
        "dtypes": ["bool", "@int", "@float"],
    },
)
