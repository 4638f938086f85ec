"""Installs a clone of the last commit in each documented way, deletes it, and uses what is left.

Usage: ./dev exec python bench/campaigns/installs.py [cmake] [conda]
"""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from product import ROOT

SCRIPTS = ROOT / "tests/cli/known_bugs"
COMPILED_FUNCTION = """
import torch
z = torch.randn(99, dtype=torch.complex64)
f = lambda z: z * torch.exp(1j * z.real)
compiled = torch.compile(f, backend="conformance", options={"fallback": False})
torch.testing.assert_close(compiled(z), f(z))
"""
# The arguments of `conformance`, and the exit status that is right.
USES = (
    ("fuzz --cases 300 --seed 1 --out sound", 0),
    ("fuzz --cases 100 --seed 1 --profile core --option plant=complex_literal_crash --out bad", 1),
    ("replay bad", 1),
    ("fuzz --cases 10 --seed 1 --guided --out guided", 0),
    ("run --suite scalars --filter add/* --backend cuda-sim", 0),
    ("check complex_alpha.py --backend inductor", 0),
    ("reduce argmax_transposed.py --backend inductor --known none --out reduced", 1),
    ("fuzz --cases 20 --seed 1 --profile core --ops add,mul --backend xla --out xla", 0),
)


@dataclass
class Installation:
    program: Path
    python: Path
    variables: dict[str, str]


def with_cmake(clone: Path, prefix: Path) -> Installation:
    subprocess.run([clone / "dev", "build", "product", "guided"], check=True)
    install = [
        "cmake",
        "--install",
        "build/release",
        "--component",
        "product",
        "--prefix",
        str(prefix),
    ]
    subprocess.run([clone / "dev", "exec", *install], cwd=clone, check=True, capture_output=True)
    site = {"PYTHONPATH": str(prefix / "share/conformance/site")}
    return Installation(prefix / "bin/conformance", Path(sys.executable), site)


def with_conda(clone: Path, prefix: Path) -> Installation:
    subprocess.run([clone / "dev", "package", "--test", "skip"], check=True)
    channels = ("-c", clone / "build/conda", "-c", "conda-forge")
    subprocess.run(
        ["micromamba", "create", "-qy", "-p", prefix, *channels, "conformance"], check=True
    )
    return Installation(prefix / "bin/conformance", prefix / "bin/python", {})


def faults_of(installation: Installation, folder: Path) -> int:
    """Uses it without the project's toolchain on PATH, and counts what goes wrong."""
    for script in ("complex_alpha.py", "argmax_transposed.py"):
        shutil.copy(SCRIPTS / script, folder)
    bare = {"PATH": os.defpath, "HOME": str(Path.home())}
    bare |= {name: os.environ[name] for name in ("CONFORMANCE_CACHE",) if name in os.environ}
    trials = [
        ([str(installation.program), *use.split()], use, status, bare) for use, status in USES
    ]
    call = [str(installation.python), "-c", COMPILED_FUNCTION]
    trials.append((call, 'backend="conformance"', 0, bare | installation.variables))
    faults = 0
    for command, name, status, variables in trials:
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        is_right = done.returncode == status and "Traceback" not in done.stderr
        print("right" if is_right else f"WRONG, with status {done.returncode}", name, flush=True)
        if not is_right:
            faults += 1
            print(done.stdout, done.stderr)
    return faults


def main() -> None:
    ways = {"cmake": with_cmake, "conda": with_conda}
    subprocess.run([ROOT / "dev", "jax"], check=True)
    faults = 0
    for way in sys.argv[1:] or ways:
        with tempfile.TemporaryDirectory() as name:
            clone, prefix, work = (Path(name, part) for part in ("clone", "prefix", "work"))
            subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), clone], check=True)
            installation = ways[way](clone, prefix)
            shutil.rmtree(clone)
            work.mkdir()
            print(f"Installed with {way}:", flush=True)
            faults += faults_of(installation, work)
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
