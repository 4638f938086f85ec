"""Runs a workload on the embedded compiler, by way of a case and the `compiler-bench` program."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch.fx
from torch import Tensor
from workloads import Workload

PROGRAM = Path(__file__).resolve().parents[2] / "build/release/bin/compiler-bench"


@dataclass(frozen=True)
class Outcome:
    compile_ms: float
    run_ms: float
    results: list[Tensor]


def argument(value: object) -> object:
    if isinstance(value, torch.fx.Node):
        return value.name
    if isinstance(value, complex):
        return {"complex": [value.real, value.imag]}
    if isinstance(value, float):
        return {"float": value}
    if isinstance(value, list | tuple):
        return [argument(each) for each in value]
    return value


def statement(node: torch.fx.Node) -> dict[str, Any]:
    name = node.target if isinstance(node.target, str) else node.target.__name__
    return {
        "results": [node.name],
        "op": {"truediv": "div"}.get(name, name),
        "args": argument(node.args),
        "kwargs": {key: argument(value) for key, value in node.kwargs.items()},
    }


def case_of(workload: Workload, tensors: dict[str, Tensor]) -> dict[str, Any]:
    """The tensors are too large for JSON, so each is one broadcast element in the case."""
    nodes = list(torch.fx.symbolic_trace(workload.function).graph.nodes)
    count = len(workload.inputs)
    dtypes = {name: str(tensor.dtype).removeprefix("torch.") for name, tensor in tensors.items()}
    steps: list[object] = [{"call": "fn", "args": list(tensors)[:count], "name": "out"}]
    if workload.backward:
        steps.append({"backward": "out", "cotangents": list(tensors)[count:]})
    return {
        "format": "conformance-case",
        "version": 1,
        "storages": [
            {
                "name": f"{name}_data",
                "dtype": dtypes[name],
                "values": [[0, 0] if tensor.is_complex() else 0],
            }
            for name, tensor in tensors.items()
        ],
        "tensors": [
            {
                "name": name,
                "storage": f"{name}_data",
                "dtype": dtypes[name],
                "sizes": list(tensor.shape),
                "strides": [0] * tensor.dim(),
                "requires_grad": tensor.requires_grad,
            }
            for name, tensor in tensors.items()
        ],
        "functions": [
            {
                "name": "fn",
                "parameters": [node.name for node in nodes[:count]],
                "body": [statement(node) for node in nodes[count:-1]],
                "returns": argument(nodes[-1].args),
            }
        ],
        "steps": steps,
    }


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
