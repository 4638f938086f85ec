"""The lines of Dynamo's evaluator that programs with control flow reach, and straight-line ones.

Usage: ./dev exec python bench/campaigns/dynamo_coverage.py [TIME]

The campaigns are left in a temporary folder, for their findings to be read.
"""

import importlib.util
import inspect
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import CodeType

import tomllib
from product import ROOT, summary_of

FILES = ("torch/_dynamo/symbolic_convert.py", "torch/_dynamo/variables/torch.py")


def function_lines(code: CodeType) -> set[int]:
    """Those in the bodies of functions. The others run on import, whatever the programs are."""
    lines = set()
    if code.co_flags & inspect.CO_OPTIMIZED:
        lines = {line for _, _, line in code.co_lines() if line} - {code.co_firstlineno}
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return lines.union(*map(function_lines, inner))


def lines_of(file: str) -> set[str]:
    torch = importlib.util.find_spec("torch")
    assert torch is not None and torch.origin is not None
    source = (Path(torch.origin).parents[1] / file).read_text()
    return {f"{file}:{line}" for line in function_lines(compile(source, file, "exec"))}


def straight_mix() -> str:
    """The default mix, without the profiles that have any control flow."""
    mix = tomllib.loads((ROOT / "generators/profiles/default.toml").read_text())["mix"]
    lines = ["[mix]"]
    for profile, chance in mix.items():
        stats = summary_of("gen", "--profile", profile, "--cases", 100, "--seed", 1, "--stats")
        if stats["stats"]["shares"]["control_flow"] == 0:
            lines.append(f"{profile} = {chance}")
    return "\n".join(lines)


def campaign(name: str, profile: str) -> str:
    flags = f"--backend dynamo:eager --profile {profile} --jobs 1 --time {time} --seed 1".split()
    summary = summary_of("fuzz", *flags, "--out", name, "--coverage", f"{name}.txt", folder=folder)
    reached = set(Path(folder, f"{name}.txt").read_text().splitlines())
    rows = [f"{name}: {summary['cases']} cases in {summary['cpu_seconds']:.0f} CPU-s"]
    for file in FILES:
        lines = lines_of(file)
        count = len(lines & reached)
        rows.append(f"  {file}: {count} of {len(lines)} lines, {count / len(lines):.1%}")
    rows.append(f"  {len(summary['findings'])} findings in {folder}/{name}")
    return "\n".join(rows)


time = sys.argv[1] if sys.argv[1:] else "30m"
folder = tempfile.mkdtemp(prefix="dynamo-")
Path(folder, "straight.toml").write_text(straight_mix())
with ThreadPoolExecutor(2) as pool:
    print(
        *pool.map(campaign, ["frontend", "straight-line"], ["frontend", "straight.toml"]), sep="\n"
    )
