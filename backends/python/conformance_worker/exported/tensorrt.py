"""Torch-TensorRT as its users run it: engines are built and run on a GPU."""

import torch

if not torch.cuda.is_available():
    raise ImportError("it needs an NVIDIA GPU, and PyTorch sees none; tensorrt-passes needs none")

import torch_tensorrt
from torch.export import ExportedProgram
from torch.export.passes import move_to_device_pass
from torch.utils import _pytree as pytree

from conformance_worker.exported.compiler import Compiler
from conformance_worker.exported.function import Function
from conformance_worker.exported.operators import refusal_by_torch_tensorrt

_DTYPES = ["bool", "int8", "int32", "int64", "float16", "bfloat16", "float32", "complex64"]


def on_engines(program: ExportedProgram, *, use_complex_decomposition: bool = True) -> Function:
    examples = [tensor.cuda() for tensor in program.example_inputs[0]]
    module = torch_tensorrt.dynamo.compile(
        move_to_device_pass(program, "cuda"),
        arg_inputs=examples,
        # By default PyTorch runs short programs, and any whose engine fails to build.
        min_block_size=1,
        pass_through_build_failures=True,
        disable_tf32=True,
        use_complex_decomposition=use_complex_decomposition,
    )

    def run(*inputs: torch.Tensor) -> list[torch.Tensor]:
        outputs = module(*(tensor.cuda() for tensor in inputs))
        return [output.cpu() for output in pytree.tree_leaves(outputs)]

    return run


COMPILER = Compiler(
    layers={"tensorrt": on_engines},
    packages=("torch-tensorrt", "tensorrt-cu13"),
    refusal=refusal_by_torch_tensorrt,
    # An engine is built for a range of sizes, which a call does not give.
    promises={"dynamic_sizes": False},
    declaration={"dtypes": _DTYPES, "time_limit": 300, "reports": {"tracker": "torch-tensorrt"}},
)
