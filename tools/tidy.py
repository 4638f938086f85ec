"""Runs clang-tidy on the files that it has not passed as they are now.

Usage: tidy.py BUILD_FOLDER JOBS FILE...

A pass is remembered by the contents of the source, of the project's headers that the build found it
to include, and of the configuration.
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def included_files(build: Path) -> dict[Path, list[Path]]:
    """For each source, itself and the project's headers that it includes."""
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    files: dict[Path, list[Path]] = {}
    for entry in listing.split("\n\n"):
        paths = [Path(os.path.normpath(build / line.strip())) for line in entry.splitlines()[1:]]
        ours = sorted(path for path in paths if path.is_relative_to(ROOT))
        files |= {path: ours for path in ours if path.suffix == ".cpp"}
    return files


def write_database(build: Path) -> Path:
    """Each source once, though some are built twice."""
    folder = build / "tidy"
    folder.mkdir(exist_ok=True)
    entries = json.loads((build / "compile_commands.json").read_text())
    entries.sort(key=lambda entry: "-fsanitize" in entry["command"], reverse=True)
    last = {entry["file"]: entry for entry in entries}
    (folder / "compile_commands.json").write_text(json.dumps(list(last.values())))
    return folder


def main() -> int:
    build, jobs, sources = Path(sys.argv[1]).resolve(), int(sys.argv[2]), sys.argv[3:]
    database = write_database(build)
    included = included_files(build)
    passes = Path(os.environ["CONFORMANCE_ENVIRONMENT"] + "-tidy")
    passes.mkdir(exist_ok=True)

    def check(source: str) -> bool:
        files = [ROOT / ".clang-tidy", *included.get(ROOT / source, [ROOT / source])]
        stamp = passes / hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
        if stamp.exists() and ROOT / source in included:
            return True
        command = ["clang-tidy", "-p", str(database), "--quiet", source]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if done.returncode != 0:
            print(done.stdout, end="", flush=True)
            return False
        stamp.touch()
        return True

    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(check, sources))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
