"""A whole worker for `--backend exec:COMMAND`. Its "compiler" is NumPy, on a few operators.

    conformance fuzz --backend 'exec:python examples/worker.py'

`--option fast_sin=true` gives it a bug to find. docs/backends.md explains the messages.
"""

import json
import sys
from typing import Any

import numpy as np

Json = dict[str, Any]


def add(left: Any, right: Any, alpha: Any = 1) -> Any:
    return left + (right if alpha == 1 else alpha * right)


OPERATORS: Json = {
    "add": add,
    "mul": np.multiply,
    "neg": np.negative,
    "sin": np.sin,
    "cos": np.cos,
    "exp": np.exp,
}

# Cases keep to what a worker declares, and it is not checked on what it does not promise.
DECLARATION = {
    "environment": {"numpy": np.__version__},
    "operators": [*OPERATORS, "!py.*"],
    "dtypes": ["float32", "float64"],
    "promises": dict.fromkeys(
        ["gradients", "input_writes", "aliases", "strides", "errors", "state"], False
    ),
    "options": ["fast_sin"],
    "reads_python": False,
}


def argument(item: Any, values: Json) -> Any:
    if isinstance(item, str):
        return values[item]
    if not isinstance(item, dict):
        return item
    if "float" not in item:
        raise NotImplementedError("it has a complex number")
    return float(item["float"])


def result_dtype(operands: list[Any]) -> Any:
    """In PyTorch a 0-dim tensor, like a Python number, does not widen a tensor with axes."""
    tensors = [operand for operand in operands if isinstance(operand, np.ndarray)]
    return np.result_type(*([tensor for tensor in tensors if tensor.ndim > 0] or tensors))


def perform(statement: Json, values: Json) -> None:
    operator = OPERATORS.get(statement["op"].removesuffix("_"))
    if operator is None:
        raise NotImplementedError("it has a plain ATen call")
    operands = [argument(item, values) for item in statement["args"]]
    keywords = {key: argument(item, values) for key, item in statement.get("kwargs", {}).items()}
    target = keywords.pop("out", operands[0] if statement["op"].endswith("_") else None)
    dtype = result_dtype(operands)
    result = np.asarray(operator(*(np.asarray(each, dtype) for each in operands), **keywords))
    if target is not None:
        target[...] = result
    for name in statement.get("results", []):
        values[name] = result if target is None else target


def view(tensor: Json, data: dict[str, bytearray]) -> Any:
    width = np.dtype(tensor["dtype"]).itemsize
    strides = [stride * width for stride in tensor["strides"]] if "strides" in tensor else None
    start = tensor.get("offset", 0) * width
    return np.ndarray(tensor["sizes"], tensor["dtype"], data[tensor["storage"]], start, strides)


def signed(tensor: Json, values: Any) -> Any:
    """A tensor with the bit `neg` shows the negatives of what is in its memory."""
    return np.asarray(-values) if tensor.get("neg") else values


def observe(position: int, value: Any) -> Json:
    array = np.asarray(value)
    return {
        "role": "output",
        "name": str(position),
        "dtype": array.dtype.name,
        "sizes": array.shape,
        "bytes": array.tobytes().hex(),
    }


def run_step(step: Json, program: Json, data: dict[str, bytearray]) -> Json:
    layouts = {each["name"]: each for each in program.get("tensors", [])}
    tensors = {name: signed(each, view(each, data)) for name, each in layouts.items()}
    if "mutate" in step:
        target = layouts[step["mutate"]]
        view(target, data)[...] = signed(target, tensors[step["source"]])
    if "call" not in step:
        return {}
    function = next(each for each in program["functions"] if each["name"] == step["call"])
    arguments = [argument(item, tensors) for item in step["args"]]
    values = dict(zip(function["parameters"], arguments, strict=True))
    for statement in function["body"]:
        perform(statement, values)
    returned = [values[name] for name in function["returns"]]
    return {"observations": [observe(*each) for each in enumerate(returned)]}


def run(program: Json) -> Json:
    data = {each["name"]: bytearray.fromhex(each["bytes"]) for each in program.get("storages", [])}
    try:
        return {"compiled": [run_step(step, program, data) for step in program["steps"]]}
    except NotImplementedError as refusal:
        # Declining is always allowed, and is no finding.
        return {"compiled": [], "unsupported": str(refusal)}


np.seterr(all="ignore")
greeting = json.loads(sys.stdin.readline())
if greeting["options"].get("fast_sin") == "true":
    OPERATORS["sin"] = lambda x: x - x**3 / 6
print(json.dumps({"ready": True, **DECLARATION}), flush=True)
for line in sys.stdin:
    print(json.dumps(run(json.loads(line)["program"])), flush=True)
