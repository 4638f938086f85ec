"""Plants each of the embedded compiler's faults, and measures how soon `fuzz` finds it.

Usage: python bench/faults/plant.py [--seed S] [--limit SECONDS] [FAULT...]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

BIN = Path(__file__).resolve().parents[2] / "build" / "release" / "bin"


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return done.stdout


def search(fault: str, seed: int, limit: float) -> tuple[int, float, int | None]:
    """Returns the cases and CPU seconds spent, and the size of the smallest finding, if any."""
    cases, seconds = 0, 0.0
    with tempfile.TemporaryDirectory() as folder:
        while seconds < limit:
            # A campaign goes on where the last run in its folder stopped.
            arguments = f"--backend cpu --jobs 1 --seed {seed} --cases {max(cases, 25)} --json"
            command = ["fuzz", *arguments.split(), "--option", f"plant={fault}", "--out", folder]
            summary = json.loads(output_of(BIN / "conformance", *command))
            cases += summary["cases"]
            seconds += summary["cpu_seconds"]
            if summary["findings"]:
                return cases, seconds, min(finding["ops"] for finding in summary["findings"])
    return cases, seconds, None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--limit", type=float, default=60, help="CPU seconds for each fault")
    parser.add_argument("faults", nargs="*")
    options = parser.parse_args()
    listed = output_of(BIN / "conformance-cpu", "--faults").splitlines()
    print(f"{'fault':24}{'cases':>7}{'CPU s':>8}{'operators':>11}")
    for fault in options.faults or [line.split()[0] for line in listed]:
        cases, seconds, operators = search(fault, options.seed, options.limit)
        print(f"{fault:24}{cases:7}{seconds:8.1f}{operators or 'not found':>11}", flush=True)


if __name__ == "__main__":
    main()
