"""Guided against unguided campaigns on torch.compile, side by side for the same time.

The campaigns' folders are kept in build/guidance/.
"""

import argparse
import shutil
from concurrent.futures import ThreadPoolExecutor

from product import ROOT, python_of, summary_of

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--time", default="7m")
parser.add_argument("--release", help="of PyTorch; the project's own by default")
parser.add_argument("seeds", nargs="*", default=["1", "2", "3"])
options = parser.parse_args()
python = ["--python", python_of(options.release)] if options.release else []


def campaign(seed: str, kind: str) -> str:
    folder = ROOT / "build/guidance" / f"{kind}-{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    flags = f"--backend inductor --known none --jobs 1 --time {options.time} --seed {seed}".split()
    flags += [*python, "--coverage", "lines.txt", *["--guided"] * (kind == "guided")]
    summary = summary_of("fuzz", *flags, folder=str(folder))
    lines = len((folder / "lines.txt").read_text().splitlines())
    return (
        f"seed {seed}, {kind}: {summary['cpu_seconds']} CPU-s, {summary['cases']} cases, "
        f"{lines} lines, {len(summary['findings'])} findings, {summary['waiting']} failures waiting"
    )


with ThreadPoolExecutor(2) as pool:
    for seed in options.seeds:
        print(*pool.map(campaign, [seed, seed], ["unguided", "guided"]), sep="\n", flush=True)
