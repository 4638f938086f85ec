"""Runs clang-tidy on the files that it has not passed as they are now.

Usage: tidy.py BUILD_FOLDER JOBS FILE...

A pass is remembered by the contents of the source, of the project's headers that the build found it
to include, and of the configuration.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# Parsing these is half of the time that a file takes.
COMMON_HEADERS = (
    *("algorithm", "chrono", "complex", "deque", "filesystem", "fstream", "functional", "map"),
    *("memory", "mutex", "numeric", "optional", "random", "ranges", "set", "span", "sstream"),
    *("unordered_map", "variant", "vector", "fmt/format.h", "fmt/ranges.h"),
)


def included_files(build: Path) -> dict[Path, list[Path]]:
    """For each source, itself and the project's headers that it includes."""
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    files = {}
    for entry in listing.split("\n\n"):
        paths = [Path(os.path.normpath(build / line.strip())) for line in entry.splitlines()[1:]]
        if paths:
            files[paths[0]] = [path for path in paths if path.is_relative_to(ROOT)]
    return files


def write_database(build: Path) -> Path:
    """Each source once, though some are built twice, and with the common headers precompiled."""
    folder = build / "tidy"
    folder.mkdir(exist_ok=True)
    header, precompiled = folder / "common.h", folder / "common.pch"
    header.write_text("".join(f"#include <{name}>\n" for name in COMMON_HEADERS))
    flags = ["-std=c++20", "-DFMT_SHARED", "-fpch-instantiate-templates", "-c", "-xc++-header"]
    subprocess.check_call(["clang++", *flags, header, "-o", precompiled])
    entries = json.loads((build / "compile_commands.json").read_text())
    entries.sort(key=lambda entry: "-fsanitize" in entry["command"], reverse=True)
    for entry in entries:
        command = re.sub(r" -(O\d|fopenmp\S*)", "", entry["command"])
        entry["command"] = f"{command} -include-pch {shlex.quote(str(precompiled))}"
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
