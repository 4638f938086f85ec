"""Runs a workload on the embedded compiler, by way of a case and the `compiler-bench` program."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import torch
from cases import case_of
from torch import Tensor
from workloads import Workload

PROGRAM = Path(__file__).resolve().parents[2] / "build/release/bin/compiler-bench"


@dataclass(frozen=True)
class Outcome:
    compile_ms: float
    run_ms: float
    results: list[Tensor]


def run(
    workload: Workload, inputs: list[Tensor], cotangent: Tensor, switches: list[str]
) -> Outcome:
    """The results are the output and then, with a backward, each input's gradient."""
    tensors = {f"t{index}": tensor for index, tensor in enumerate([*inputs, cotangent])}
    models = [cotangent, *inputs] if workload.backward else [cotangent]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "case.json").write_text(json.dumps(case_of(workload, tensors)))
        for key, tensor in tensors.items():
            tensor.detach().numpy().tofile(folder / key)
        times = subprocess.check_output([PROGRAM, folder, *switches], text=True).split()
        results = [
            torch.frombuffer(
                bytearray((folder / f"result{index}").read_bytes()), dtype=model.dtype
            ).reshape(model.shape)
            for index, model in enumerate(models)
        ]
    return Outcome(float(times[0]), float(times[1]), results)
