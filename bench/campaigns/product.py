"""Runs the product for a benchmark."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
# A copy of the build can be measured while the checkout changes.
PROGRAM = os.environ.get("CONFORMANCE", str(ROOT / "conformance"))

Json = dict[str, Any]


def summary_of(*arguments: object, folder: str | None = None, program: str = PROGRAM) -> Json:
    """The JSON summary of a command, which runs in `folder` or in one that is then removed."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [program, *map(str, arguments), "--json"]
        done = subprocess.run(command, cwd=folder or scratch, capture_output=True, text=True)
    if not done.stdout:
        print(done.stderr, file=sys.stderr)
        sys.exit(2)
    summary: Json = json.loads(done.stdout)
    return summary


def python_of(release: str) -> str:
    return subprocess.check_output([ROOT / "dev", "torch", release], text=True).splitlines()[-1]


def build_of(commit: str) -> str:
    """The program as an earlier commit had it."""
    folder = ROOT / "build/releases" / commit
    if not folder.exists():
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder], check=True)
    subprocess.run(["git", "-C", folder, "checkout", "--quiet", commit], check=True)
    subprocess.run([folder / "dev", "build", "product"], check=True)
    return str(folder / "build/release/bin/conformance")
