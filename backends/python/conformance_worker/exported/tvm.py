"""TVM's Relax front end, its default pipeline for LLVM, and its virtual machine."""

import os

os.environ["TVM_NUM_THREADS"] = "1"

import re

import torch
import tvm
from torch.export import ExportedProgram
from tvm.relax.frontend.torch import from_exported_program
from tvm.relax.frontend.torch.exported_program_translator import ExportedProgramImporter

from conformance_worker.exported.compiler import Compiler
from conformance_worker.exported.function import Function
from conformance_worker.exported.operators import all_but, being_translated

_LACK = "not (yet )?supported|only (accepts|supports)|^Unsupported"


def on_virtual_machine(program: ExportedProgram) -> Function:
    executable = tvm.compile(from_exported_program(program), target="llvm")
    main = tvm.relax.VirtualMachine(executable, tvm.cpu())["main"]

    def run(*inputs: torch.Tensor) -> list[torch.Tensor]:
        return [
            torch.from_dlpack(output).clone()
            for output in main(*map(tvm.runtime.from_dlpack, inputs))
        ]

    return run


def refusal(error: BaseException) -> str | None:
    text, operator = str(error), being_translated(error)
    if missing := re.match(r"Unsupported function types \[(.*)\]", text):
        return "TVM lacks " + ", ".join(re.findall(r"'([^'.]+)", missing[1]))
    if dtype := re.search("requires the input tensor to have (.*?) dtype", text):
        return f"TVM has {operator} only for {dtype[1]} dtypes"
    if operator and (isinstance(error, NotImplementedError) or re.search(_LACK, text)):
        return f"TVM lacks this use of {operator}: {text.splitlines()[0]}"
    if text == "Exported graph produced no Relax outputs":
        return "TVM lacks programs without outputs"
    return None


COMPILER = Compiler(
    layers={"tvm": on_virtual_machine},
    packages=("apache-tvm", "apache-tvm-ffi"),
    refusal=refusal,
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
