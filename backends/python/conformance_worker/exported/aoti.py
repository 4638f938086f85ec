"""AOTInductor: a package is built, loaded and run."""

import tempfile

import torch
import torch._inductor
from torch.export import ExportedProgram

from conformance_worker.exported.compiler import Compiler
from conformance_worker.exported.function import Function


def packaged(program: ExportedProgram) -> Function:
    with tempfile.TemporaryDirectory() as folder:
        path = torch._inductor.aoti_compile_and_package(program, package_path=f"{folder}/model.pt2")
        model: Function = torch._inductor.aoti_load_package(path)
    return model


COMPILER = Compiler(
    layers={"aoti": packaged},
    promises={"input_writes": True},
    declaration={"reports": {"tracker": "pytorch"}},
)
