"""Plants each of the embedded compiler's faults. It measures how soon `fuzz` finds it, and into how
many findings the failures of twice that many cases fall. It ends with the pairs of faults that the
grouping would not tell apart.

Usage: ./dev exec python bench/faults/plant.py [--seed S] [--limit SECONDS] [FAULT...]
"""

import argparse
import contextlib
import itertools
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

BUILT = Path(__file__).resolve().parents[2] / "build/release/bin/conformance"
PROGRAM = Path(os.environ.get("CONFORMANCE", BUILT))

# Only `fuzz --guided` has the sanitizers that see these.
INVISIBLE = {"dangling_node"}


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return done.stdout


def fuzz(fault: str, seed: int, cases: int, folder: str) -> Any:
    """A campaign goes on where the last run in its folder stopped."""
    flags = f"--jobs 1 --seed {seed} --cases {cases} --option plant={fault} --json".split()
    return json.loads(output_of(PROGRAM, "fuzz", *flags, "--out", folder))


def causes_in(folder: str, fault: str) -> set[str]:
    with contextlib.closing(sqlite3.connect(f"{folder}/campaign.db")) as database:
        rows = database.execute("SELECT cause FROM causes").fetchall()
    return {cause.replace(fault, "") for (cause,) in rows}


def search(fault: str, seed: int, limit: float) -> tuple[int, set[str]]:
    """Prints the fault's row, and returns its number of findings and their causes."""
    cases, seconds = 0, 0.0
    findings: list[Any] = []
    with tempfile.TemporaryDirectory() as folder:
        while seconds < limit and not findings:
            summary = fuzz(fault, seed, min(max(cases, 25), 800), folder)
            cases += summary["cases"]
            seconds += summary["cpu_seconds"]
            findings = summary["findings"]
        operators = min((finding["ops"] for finding in findings), default="not found")
        if findings:
            findings = fuzz(fault, seed, min(cases, 800), folder)["findings"]
        causes = causes_in(folder, fault)
    hits = sum(finding["hits"] for finding in findings)
    print(f"{fault:24}{cases:7}{seconds:8.1f}{operators:>11}{hits:6}{len(findings):10}", flush=True)
    if len(findings) > 1:
        print(*(f"    {finding['title']}" for finding in findings), sep="\n", flush=True)
    return len(findings), causes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--limit", type=float, default=120, help="CPU seconds for each fault")
    parser.add_argument("faults", nargs="*")
    options = parser.parse_args()
    listed = [line.split()[0] for line in output_of(f"{PROGRAM}-cpu", "--faults").splitlines()]
    print(f"{'fault':24}{'cases':>7}{'CPU s':>8}{'operators':>11}{'hits':>6}{'findings':>10}")
    faults = options.faults or [fault for fault in listed if fault not in INVISIBLE]
    results = {fault: search(fault, options.seed, options.limit) for fault in faults}
    counts = [count for count, _ in results.values() if count]
    average = sum(counts) / max(len(counts), 1)
    print(f"{len(counts)} of {len(faults)} found, with {average:.2f} findings for each")
    for first, second in itertools.combinations(faults, 2):
        if shared := results[first][1] & results[second][1]:
            print(f"{first} and {second} could share a finding: {min(shared)}")


if __name__ == "__main__":
    main()
