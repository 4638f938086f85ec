"""The workloads as cases. As a program, it prints them all on one line."""

import json
from typing import Any

import torch
import torch.fx
from torch import Tensor
from workloads import WORKLOADS, Workload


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


def describe(workload: Workload) -> dict[str, Any]:
    inputs = [torch.zeros(s, dtype=d, requires_grad=workload.backward) for d, s in workload.inputs]
    cotangent = workload.function(*inputs).detach()
    tensors = {f"t{index}": tensor for index, tensor in enumerate([*inputs, cotangent])}
    case = case_of(workload, tensors)
    return {"name": workload.name, "is_complex": workload.is_complex, "case": case}


if __name__ == "__main__":
    print(json.dumps([describe(workload) for workload in WORKLOADS]))
