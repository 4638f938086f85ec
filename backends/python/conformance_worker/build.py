"""Tells a package that was checked out or edited from the release whose version it has."""

import base64
import csv
import hashlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Inductor compiles PyTorch's headers into its kernels, so they can be patched in place too.
_SOURCES = (".py", ".h")


def describe_build(package: Path, version: str) -> str:
    """As in `commit 1a2b3c4d5e, edits 5d41402a`, or nothing for a release as it was installed."""
    package = package.resolve()
    try:
        if words := _describe_checkout(package):
            return words
    except (OSError, subprocess.SubprocessError):
        # A folder of a repository that git does not track is an installation like any other.
        pass
    edited = list(_edited_since_installation(package))
    # PyTorch's own build puts the commit into the version, unless it is making a release.
    origin = ["built from source"] if "+git" in version else []
    return ", ".join(origin + _edits(package.parent, edited))


def _describe_checkout(package: Path) -> str:
    root = next((path for path in (package, *package.parents) if (path / ".git").exists()), None)
    if root is None:
        return ""
    _git(package, "ls-files", "--error-unmatch", "__init__.py")
    commit = _git(package, "rev-parse", "HEAD")[:10]
    flags = ("--untracked-files=no", "--no-renames", "--ignore-submodules=dirty")
    changed = [entry[3:] for entry in _entries(_git(root, "status", "--porcelain", "-z", *flags))]
    added = _entries(
        _git(package, "ls-files", "-z", "--others", "--exclude-standard", "--full-name")
    )
    edited = changed + [name for name in added if name.endswith(_SOURCES)]
    return ", ".join([f"commit {commit}", *_edits(root, edited)])


def _git(folder: Path, *arguments: str) -> str:
    # Several workers start at once, and none may hold the lock that the user's own git needs.
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    return os.fsdecode(subprocess.run(command, capture_output=True, check=True).stdout)


def _entries(listing: str) -> list[str]:
    return listing.split("\0")[:-1]


def _edited_since_installation(package: Path) -> Iterator[str]:
    """Only a file that has another size than was installed, or a later time, is read."""
    record = _record_of(package)
    if record is None:
        return
    installed = record.stat().st_mtime
    with record.open(newline="", encoding="utf-8") as rows:
        for name, digest, size in (row for row in csv.reader(rows) if len(row) == 3):
            if not name.startswith(f"{package.name}/") or not name.endswith(_SOURCES):
                continue
            path = os.path.join(package.parent, name)
            try:
                status = os.stat(path)
                suspect = str(status.st_size) != size or status.st_mtime > installed
                if suspect and digest.startswith("sha256=") and digest != _digest(Path(path)):
                    yield name
            except OSError:
                # Packagers move or leave out files, and do not amend the record.
                continue


def _record_of(package: Path) -> Path | None:
    """The installer's list of files. A copy on PYTHONPATH is held to that of what it shadows."""
    folders = (package.parent, *map(Path, sys.path))
    pattern = f"{package.name}-*.dist-info/RECORD"
    return next((record for folder in folders for record in sorted(folder.glob(pattern))), None)


def _digest(path: Path) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest())
    return "sha256=" + digest.decode().rstrip("=")


def _edits(root: Path, names: list[str]) -> list[str]:
    """One digest of the files' names and contents, so that each patch is a build of its own."""
    if not names:
        return []
    total = hashlib.sha256()
    for name in sorted(names):
        path = root / name
        total.update(os.fsencode(f"{name}\0{_digest(path) if path.is_file() else ''}\0"))
    return [f"edits {total.hexdigest()[:8]}"]
