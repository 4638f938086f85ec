"""Whether five-minute campaigns rediscover two fixed torch.compile bugs, each in one operator.

Usage: ./dev exec python bench/campaigns/rediscover.py [SEED...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]

# A release, and words from the title of a bug that it has.
BUGS = {
    "2.12.1": "'complex' object has no attribute 'get_name'",
    "2.0.0": "KeyError: torch.complex",
}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout


def rediscovers(release: str, words: str, seed: str) -> bool:
    python = output_of(ROOT / "dev", "torch", release).splitlines()[-1]
    flags = ["--backend", "inductor", "--known", "none", "--time", "5m", "--seed", seed, "--json"]
    with tempfile.TemporaryDirectory() as out:
        flags += ["--python", python, "--out", out]
        summary = json.loads(output_of(ROOT / "conformance", "fuzz", *flags))
    sizes = [finding["ops"] for finding in summary["findings"] if words in finding["title"]]
    print(
        f"{release}, seed {seed}: {summary['cases']} cases in {summary['cpu_seconds']} CPU-s, "
        f"{len(summary['findings'])} findings; operators in those that match: {sizes}"
    )
    return sizes == [1]


if __name__ == "__main__":
    seeds = sys.argv[1:] or ["1", "2", "3"]
    results = [rediscovers(*bug, seed) for bug in BUGS.items() for seed in seeds]
    sys.exit(0 if all(results) else 1)
