"""Keeps what Inductor spends a quarter of a minute on at start-up from one run to the next.

That is the precompiled headers of both toolchains, and the knowledge that vector code builds. The
cache is a convenience, so a failure to use it is ignored.
"""

import contextlib
import hashlib
import os
import shlex
import shutil
import sys
import uuid
from pathlib import Path
from typing import Any

import torch

from conformance_worker.toolchain.clang import digest_of

# Each takes about 300 MB.
MAX_INSTALLATIONS = 8


class ToolchainCache:
    def __init__(self) -> None:
        caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        root = Path(os.environ.get("CONFORMANCE_CACHE") or f"{caches}/conformance", "inductor")
        compiler = shutil.which(os.environ.get("CXX", "g++")) or sys.executable
        identity = [(path, os.path.getmtime(path)) for path in (torch.__file__, compiler)]
        self.folder = root / hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
        self._proof = self.folder / "vector-code-builds"

    def vector_code_builds(self) -> bool:
        return os.path.exists(self._proof)

    def restore(self) -> None:
        headers = _headers()
        with contextlib.suppress(OSError):
            os.utime(self.folder)
            if headers is not None:
                headers.mkdir(parents=True, exist_ok=True)
                for header in self.folder.glob("*.gch"):
                    (headers / header.name).symlink_to(header)

    def save(self, is_vectorized: bool) -> None:
        """After a compile has succeeded, so that the header is whole."""
        with contextlib.suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            if is_vectorized:
                self._proof.touch()
            headers = _headers()
            built = sorted(headers.glob("*.gch"), key=os.path.getmtime) if headers else []
            if built and not any(self.folder.glob("*.gch")):
                partial = self.folder / f"{os.getpid()}.partial"
                Path(shutil.copy(built[0], partial)).rename(self.folder / built[0].name)
            by_age = sorted(self.folder.parent.iterdir(), key=os.path.getmtime)
            for folder in by_age[:-MAX_INSTALLATIONS]:
                shutil.rmtree(folder)


def share_headers_among_forks() -> None:
    """To find its header, Inductor preprocesses it once in each process, which takes seconds."""
    from torch._inductor import codecache

    find_header = getattr(codecache, "_precompile_header", None)
    if find_header is None:
        return
    # A later run must look again, as PyTorch's headers may have been edited.
    family = uuid.uuid4().hex

    def recall_header(header: str, command_line: str, **keywords: Any) -> str:
        link = Path(codecache.cache_dir(), digest_of(family, header, command_line))
        if link.exists():
            return os.readlink(link)
        path: str = find_header(header, command_line, **keywords)
        with contextlib.suppress(OSError):
            link.symlink_to(path)
        return path

    codecache._precompile_header = recall_header


def keep_outputs_whole() -> None:
    """Inductor takes any file that exists for built, even half of one that a killed worker left."""
    try:
        from torch._inductor import cpp_builder

        run = cpp_builder.run_compile_cmd
    except (ImportError, AttributeError):
        return

    def run_and_rename(command: str, cwd: str) -> Any:
        words = shlex.split(command)
        if "-o" not in words:
            return run(command, cwd)
        place = words.index("-o") + 1
        output = words[place]
        words[place] += f".{os.getpid()}.partial"
        result = run(shlex.join(words), cwd)
        Path(cwd, words[place]).rename(Path(cwd, output))
        return result

    cpp_builder.run_compile_cmd = run_and_rename


def _headers() -> Path | None:
    from torch._inductor import codecache

    folder = getattr(codecache, "_HEADER_DIR", None)
    return Path(folder) if folder else None
