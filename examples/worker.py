"""A whole worker for `--backend exec:COMMAND`. Its "compiler" is NumPy, on a few operators.

    conformance fuzz --backend 'exec:python examples/worker.py' --ops add,mul,sin,exp --min-judged 0

It declines most programs, hence `--min-judged 0`. `--option fast_sin=true` gives it a bug to find.
"""

import json
import sys
from typing import Any

import numpy as np

Json = dict[str, Any]

OPERATORS: Json = {"add": np.add, "mul": np.multiply, "sin": np.sin, "cos": np.cos, "exp": np.exp}
DTYPES = {"float32", "float64", "complex64", "complex128"}


def why_unsupported(program: Json) -> str | None:
    """Declining is always allowed, and is no finding."""
    statements = [statement for f in program["functions"] for statement in f["body"]]
    if any(s["op"] not in OPERATORS or s.get("kwargs") for s in statements):
        return "it has another operator, or a keyword"
    if not all(isinstance(argument, str) for s in statements for argument in s["args"]):
        return "it has a literal"
    if program.get("state") or any("call" not in s or s.get("raises") for s in program["steps"]):
        return "it does more than call a function"
    if not all(isinstance(argument, str) for s in program["steps"] for argument in s["args"]):
        return "it has a scalar argument"
    dtypes = {tensor["dtype"] for tensor in program["tensors"]}
    if len(dtypes) > 1 or not dtypes <= DTYPES:
        return "it needs type promotion"
    if any(tensor.keys() & {"strides", "offset", "conj", "neg"} for tensor in program["tensors"]):
        return "it has a view"
    return None


def observe(role: str, name: str, value: Any) -> Json:
    array = np.array(value, order="C")
    return {
        "role": role,
        "name": name,
        "dtype": array.dtype.name,
        "sizes": array.shape,
        "strides": [stride // array.itemsize for stride in array.strides],
        "bytes": array.tobytes().hex(),
    }


def run(program: Json) -> Json:
    if reason := why_unsupported(program):
        return {"compiled": [], "unsupported": reason}
    data = {storage["name"]: bytes.fromhex(storage["bytes"]) for storage in program["storages"]}
    tensors = {
        t["name"]: np.ndarray(t["sizes"], t["dtype"], data[t["storage"]])
        for t in program["tensors"]
    }
    records = []
    for step in program["steps"]:
        function = next(f for f in program["functions"] if f["name"] == step["call"])
        values = dict(zip(function["parameters"], map(tensors.get, step["args"]), strict=True))
        for statement in function["body"]:
            result = OPERATORS[statement["op"]](*map(values.get, statement["args"]))
            values[statement["results"][0]] = result
        outputs = [observe("output", str(i), values[v]) for i, v in enumerate(function["returns"])]
        inputs = [observe("input", name, tensor) for name, tensor in tensors.items()]
        records.append({"observations": outputs + inputs})
    return {"compiled": records}


greeting = json.loads(sys.stdin.readline())
if greeting["options"].get("fast_sin") == "true":
    OPERATORS["sin"] = lambda x: x - x**3 / 6
print(json.dumps({"ready": True, "environment": {"numpy": np.__version__}}), flush=True)
for line in sys.stdin:
    print(json.dumps(run(json.loads(line)["program"])), flush=True)
