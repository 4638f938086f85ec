"""Inductor cases for each CPU-minute, of this build and of an earlier one, side by side.

Each runs one job for the same time, on the same seed, with its own shipped known bugs. Without
--against, the earlier build is made of a commit, in build/releases/.
"""

import argparse
import contextlib
import ctypes
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor

from product import PROGRAM, Json, build_of

TARGET = 5
PR_SET_CHILD_SUBREAPER = 36


def campaign(program: str, flags: list[str]) -> Json:
    """Its summary, with the time of every process that it led to. Needs a process to itself."""
    # Orphans come to this process, so that their time is counted too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([program, *flags], cwd=folder, capture_output=True, text=True)
    if not done.stdout:
        raise RuntimeError(done.stderr)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    times = os.times()
    summary: Json = json.loads(done.stdout)
    return summary | {"cpu_seconds": times.children_user + times.children_system}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", default="20m")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--commit", default="9a7ee9e")
    parser.add_argument("--against", metavar="PROGRAM", help="an earlier build's `conformance`")
    options = parser.parse_args()
    earlier = os.path.abspath(options.against or build_of(options.commit))
    flags = f"fuzz --backend inductor --jobs 1 --time {options.time} --seed {options.seed} --json"
    with ProcessPoolExecutor(2, max_tasks_per_child=1) as pool:
        summaries = list(pool.map(campaign, [earlier, PROGRAM], [flags.split()] * 2))
    rates = []
    for name, summary in zip(("earlier", "this"), summaries, strict=True):
        rates.append(60 * summary["cases"] / summary["cpu_seconds"])
        known = sum(finding["known"] is not None for finding in summary["findings"])
        print(
            f"{name:8}{summary['cases']} cases in {summary['cpu_seconds']:.0f} CPU-s, "
            f"{rates[-1]:.1f} a CPU-minute; {len(summary['findings'])} findings ({known} known), "
            f"{summary['waiting']} failures waiting"
        )
    print(f"{rates[1] / rates[0]:.2f} times as many; the target is {TARGET}")
    sys.exit(rates[1] < TARGET * rates[0])


if __name__ == "__main__":
    main()
