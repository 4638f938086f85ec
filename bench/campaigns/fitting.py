"""How many cases are judged on back ends that have no gradients and no complex numbers.

Usage: ./dev exec python bench/campaigns/fitting.py
"""

import json
import os
import shlex
import sys

from product import ROOT, summary_of

REAL = ["bool", "uint8", "int8", "int16", "int32", "int64", "float32", "float64"]
REFUSALS = ['"complex', '"backward"']
FEW = (
    "add sub mul div neg abs exp log sqrt sin cos tanh relu sum mean amax matmul where cat reshape"
)


def worker(path: str, *arguments: str) -> str:
    return "exec:" + shlex.join([sys.executable, str(ROOT / path), *arguments])


def vendor(**settings: object) -> str:
    return worker("tests/cli/vendor_worker.py", json.dumps({"declines": REFUSALS, **settings}))


BACKENDS = {
    "`examples/worker.py`, which declares 6 operators": worker("examples/worker.py"),
    "`examples/dynamo_backend.py`, which declares 16": "dynamo:dynamo_backend:backend",
    "A worker with all operators, which declares what it lacks": vendor(
        declares={"dtypes": REAL, "promises": {"gradients": False}}
    ),
    "The same, declaring nothing": vendor(),
    "A worker with 20 operators, declaring nothing": vendor(operators=FEW.split()),
}

os.environ["PATH"] += os.pathsep + str(ROOT / "build/release/bin")
os.environ["PYTHONPATH"] += os.pathsep + str(ROOT / "examples")
print("| Back end | Cases judged | Probes |\n|---|---|---|")
for name, backend in BACKENDS.items():
    summary = summary_of("fuzz", "--backend", backend, "--cases", 500, "--seed", 2, "--jobs", 1)
    (counts,) = summary["backends"].values()
    probes = counts.get("learnt", {}).get("probes", 0)
    print(f"| {name} | {counts['judged']:.1%} | {probes} |", flush=True)
