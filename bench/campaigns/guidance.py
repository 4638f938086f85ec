"""Guided against unguided campaigns on torch.compile, at equal time.

Usage: ./dev exec python bench/campaigns/guidance.py [TIME [SEED...]]
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from product import summary_of


def campaign(seed: str, guided: bool) -> str:
    flags = f"--backend inductor --known none --jobs 1 --time {time} --seed {seed}".split()
    with tempfile.TemporaryDirectory() as folder:
        flags += ["--coverage", "lines.txt", *["--guided"] * guided]
        summary = summary_of("fuzz", *flags, folder=folder)
        lines = len(Path(folder, "lines.txt").read_text().splitlines())
    return (
        f"seed {seed}, {'guided' if guided else 'unguided'}: {summary['cpu_seconds']} CPU-s, "
        f"{summary['cases']} cases, {lines} lines, {len(summary['findings'])} findings"
    )


time, *seeds = sys.argv[1:] or ["20m"]
with ThreadPoolExecutor(2) as pool:
    for seed in seeds or ["1"]:
        print(*pool.map(campaign, [seed, seed], [False, True]), sep="\n", flush=True)
