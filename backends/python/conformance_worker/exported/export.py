"""torch.export itself: its tracing, its decompositions, and a save and a load."""

import io

import torch
from torch.export import ExportedProgram

from conformance_worker.exported.compiler import Compiler, decomposed
from conformance_worker.exported.function import Function


def traced(program: ExportedProgram) -> Function:
    module: Function = program.module()
    return module


def saved_and_loaded(program: ExportedProgram, *, decompose: bool = True) -> Function:
    file = io.BytesIO()
    torch.export.save(program.run_decompositions() if decompose else program, file)
    file.seek(0)
    module: Function = torch.export.load(file).module()
    return module


COMPILER = Compiler(
    layers={"tracing": traced, "decompositions": decomposed, "export": saved_and_loaded},
    promises={"input_writes": True},
    declaration={"reports": {"tracker": "pytorch"}},
)
