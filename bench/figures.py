"""./dev bench [NAME...]: measures the figures of docs/measurements.md, all of them by default."""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BIN = "build/release/bin"
SUITES = (
    "complex",
    "scalars",
    "backward",
    "mutation",
    "dynamic",
    "random",
    "frontend",
    "higher_order",
    "surroundings",
    "optimizers",
    "linalg",
    "regressions",
    "bugs",
    "accuracy",
)
SIMULATOR = "--backend cuda-sim --option nvrtc=sm_90"

# Each has its rough time on two cores, and its commands.
BENCHMARKS = {
    "generator": (
        1,
        [f"{BIN}/generator-bench", "./conformance gen --cases 15000 --seed 6 --stats"],
    ),
    "throughput": (5, ["python bench/campaigns/throughput.py"]),
    "speedup": (40, ["python bench/campaigns/speedup.py"]),
    "judge": (
        10,
        [
            f"{BIN}/oracle-bench alarms 100000 11",
            f"{BIN}/oracle-bench long 10000",
            f"{BIN}/oracle-bench error 20000 11",
            f"{BIN}/oracle-bench literals 20000 11",
        ],
    ),
    "faults": (10, ["python bench/faults/plant.py"]),
    "compiler": (
        6,
        [
            "python bench/compiler/run.py",
            "python bench/compiler/run.py --threads 2",
            "python bench/compiler/run.py --scaling",
        ],
    ),
    "instructions": (2, ["python bench/compiler/instructions.py"]),
    "opinfo": (5, ["bash -c '$(./dev target opinfo | tail -n 1) bench/compiler/opinfo.py'"]),
    "simulator": (
        30,
        [
            *(f"./conformance run --suite {suite} {SIMULATOR}" for suite in SUITES),
            f"./conformance fuzz --cases 5000 --seed 1 --out build/simulator {SIMULATOR}",
        ],
    ),
    "accuracy": (1, ["./conformance run --suite accuracy --backend cpu,xla --out build/accuracy"]),
    "soak": (70, ["python bench/campaigns/soak.py"]),
    "frontend": (
        10,
        ["./conformance fuzz --profile frontend --cases 50000 --seed 1 --out build/frontend"],
    ),
    "dynamo": (30, ["python bench/campaigns/dynamo_coverage.py"]),
    "triton": (25, ["python bench/campaigns/triton_sim.py"]),
    "exported": (85, ["python bench/campaigns/exported.py"]),
    "hunt": (70, ["python bench/campaigns/hunt.py"]),
    "night": (122, ["python bench/campaigns/night.py"]),
    "installs": (30, ["python bench/campaigns/installs.py"]),
    "upgrade": (15, ["python bench/campaigns/upgrade.py"]),
    "fitting": (4, ["python bench/campaigns/fitting.py"]),
    "suite": (15, ["./conformance run --suite complex --backend inductor"]),
    "table": (60, ["python bench/campaigns/complex_table.py"]),
    "operators": (
        2,
        ["./conformance run --suite operators --backend variant,cpu --page build/operators.html"],
    ),
    "rediscovery": (30, ["python bench/campaigns/rediscover.py"]),
    "scripts": (10, ["python bench/campaigns/known_bugs.py"]),
    "bugs": (25, ["./dev bugs verdicts", "./dev bugs unknown"]),
    "culprits": (60, ["./dev bugs culprits"]),
    "reduction": (3, ["python bench/campaigns/reduction.py"]),
    "models": (
        8,
        ["./dev target models", "./conformance run --suite models --backend aot_eager,inductor"],
    ),
    "memory": (3, ["python bench/campaigns/model_memory.py"]),
    "pretrained": (10, ["python bench/campaigns/pretrained.py"]),
    "kinds": (10, ["python bench/campaigns/kinds.py"]),
    "tables": (75, ["python bench/campaigns/tables.py"]),
    "guidance": (21, ["python bench/campaigns/guidance.py"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=BENCHMARKS, metavar="NAME")
    parser.add_argument("--list", action="store_true", help="name the benchmarks and stop")
    options = parser.parse_args()
    for name in options.names or BENCHMARKS:
        minutes, commands = BENCHMARKS[name]
        print(f"## {name}: about {minutes} min", flush=True)
        for command in commands:
            print(f"$ {command}", flush=True)
            # Status 1 is a finding or a missed target, which is a result.
            if not options.list and subprocess.call(shlex.split(command), cwd=ROOT) not in (0, 1):
                sys.exit(f"{name} could not be measured")


if __name__ == "__main__":
    main()
