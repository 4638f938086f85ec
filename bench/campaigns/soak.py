"""A long campaign on `cpu`, with the resident memory of its worker every five minutes.

Usage: ./dev exec python bench/campaigns/soak.py [CASES [SEED]]
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from product import PROGRAM


def workers(parent: int) -> list[str]:
    found = []
    for children in Path(f"/proc/{parent}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in children.read_text().split():
                lines = Path(f"/proc/{child}/status").read_text().splitlines()
                status = {
                    name: value.strip() for name, _, value in (x.partition(":") for x in lines)
                }
                if status["Name"] == "conformance-cpu":
                    found.append(
                        f"worker {child} has {status['RssAnon']} of its own, "
                        f"and {status['RssFile']} of libraries"
                    )
    return found


cases, seed = [*sys.argv[1:], *["300000", "1"][len(sys.argv[1:]) :]]
out = tempfile.mkdtemp(prefix="soak-")
began = time.monotonic()
command = [PROGRAM, "fuzz", "--cases", cases, "--seed", seed, "--jobs", "1", "--out", out]
with subprocess.Popen(command) as campaign:
    while campaign.poll() is None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            campaign.wait(300)
        for line in workers(campaign.pid):
            print(f"{(time.monotonic() - began) / 60:.0f} min: {line}", flush=True)
sys.exit(campaign.returncode)
