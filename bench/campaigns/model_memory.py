"""The memory that `check` needs for a model with 1 GB of weights, on Inductor."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from product import PROGRAM

WEIGHTS = 15 * 4097 * 4096 * 4
TARGET = 6 * WEIGHTS + 2e9
MODEL = """
import torch
from torch import nn
model = nn.Sequential(*(nn.Sequential(nn.Linear(4096, 4096), nn.GELU()) for _ in range(15)))
run = lambda: torch.compile(model)(torch.randn(4, 4096))
"""
USES = {"inference": "torch.no_grad()(run)()", "with a backward": "run().square().sum().backward()"}


def resident_bytes(session: int) -> int:
    """Pages that forks share count once for each."""
    listing = subprocess.run(["ps", "-o", "rss=", "-s", str(session)], capture_output=True)
    return 1024 * sum(map(int, listing.stdout.split()))


misses = 0
for name, use in USES.items():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.py").write_text(MODEL + use)
        command = [PROGRAM, "check", "model.py", "--backend", "inductor"]
        peak = 0
        with subprocess.Popen(command, cwd=folder, start_new_session=True) as process:
            while process.poll() is None:
                peak = max(peak, resident_bytes(process.pid))
                time.sleep(0.2)
    print(f"{name}: {peak / 1e9:.1f} GB at most; the target is {TARGET / 1e9:.1f}", flush=True)
    misses += process.returncode != 0 or peak > TARGET
sys.exit(misses > 0)
