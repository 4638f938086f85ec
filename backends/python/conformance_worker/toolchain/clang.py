"""Builds Inductor's C++ with clang, on a header whose templates are already instantiated."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

_FIRST_INCLUDE = re.compile(r"\s*(#include <torch/[^>]+>)")
_REST_OF_HEADER = """
// Inductor's Python bindings follow the kernel in the same file.
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <sstream>
// The link leaves out the C runtime's start files, which would define this.
extern "C" { __attribute__((weak, visibility("hidden"))) void* __dso_handle; }
"""

_SHAPES_SOURCE = ("-D", "-I", "-isystem", "-m", "-std=")
_SHAPES_LIBRARY = ("-l", "-L")
# Without optimisation, clang would overlook whatever else Inductor allows the compiler to do.
_EXACT_ARITHMETIC = {"-ffp-contract=off", "-fno-unsafe-math-optimizations"}
_OWN_FLAGS = ("-c", "-O0", "-w", "-fPIC", "-ffp-contract=off", "-fopenmp-simd")

_STALE_HEADER = re.compile(r"precompiled (header|file)|PCH file|AST file")


class RefusedError(Exception):
    """The source is left to the stock toolchain."""


class Clang:
    """Keeps in `folder` what serves many kernels."""

    def __init__(self, folder: Path) -> None:
        name = os.environ.get("CONFORMANCE_CLANG") or "clang++"
        program = shutil.which(name)
        if program is None:
            raise RefusedError(f"there is no {os.path.basename(name)}")
        self._program = program
        self._folder = folder
        # Starting lld takes three times as long as GNU ld needs for a whole kernel.
        self._linker = shutil.which("ld", path=os.path.dirname(program)) or "ld"

    def build(self, sources: Sequence[str], stock_flags: Sequence[str], library: Path) -> None:
        """`stock_flags` are those that Inductor would give its own compiler."""
        if not _EXACT_ARITHMETIC.issubset(stock_flags):
            raise RefusedError("Inductor lets its compiler change the arithmetic")
        flags = [*_OWN_FLAGS, *(flag for flag in stock_flags if flag.startswith(_SHAPES_SOURCE))]
        needs = self._needs([flag for flag in stock_flags if flag.startswith(_SHAPES_LIBRARY)])
        with tempfile.TemporaryDirectory(dir=library.parent) as folder:
            objects = [Path(folder, f"{index}.o") for index in range(len(sources))]
            for source, target in zip(sources, objects, strict=True):
                self._compile(source, flags, target)
            linked = Path(folder, library.name)
            _run(self._linker, "-shared", "--eh-frame-hdr", *objects, needs, "-o", linked)
            linked.rename(library)

    def _compile(self, source: str, flags: list[str], target: Path) -> None:
        include = _FIRST_INCLUDE.match(source)
        if include is None:
            raise RefusedError("Inductor's kernels do not begin with a header of PyTorch's")
        if "omp parallel" in source:
            raise RefusedError("clang's threads would not be those of PyTorch")
        prefix = include[1] + _REST_OF_HEADER
        header = self._path_for(prefix, *flags).with_suffix(".pch")
        command = (self._program, *flags, "-include-pch", header, "-xc++", "-", "-o", target)
        if header.exists():
            try:
                return _run(*command, text=source)
            except RefusedError as error:
                # One of PyTorch's headers has been edited, or this is another processor.
                if not _STALE_HEADER.search(str(error)):
                    raise
        self._precompile(prefix, flags, header)
        return _run(*command, text=source)

    def _precompile(self, prefix: str, flags: list[str], header: Path) -> None:
        text = header.with_suffix(".h")
        if not text.exists():
            text.write_text(prefix)
        self._make(header, *flags, "-fpch-instantiate-templates", "-xc++-header", text)

    def _needs(self, flags: list[str]) -> Path:
        """An empty library that needs PyTorch's, so that no kernel's link reads their symbols."""
        library = self._path_for(*flags).with_suffix(".so")
        if not library.exists():
            self._make(library, "-shared", "-xc++", os.devnull, "-Wl,--no-as-needed", *flags)
        return library

    def _make(self, target: Path, *arguments: str | Path) -> None:
        """Other processes share the folder, and must never see half a file."""
        partial = target.with_suffix(f".{os.getpid()}.partial")
        _run(self._program, *arguments, "-o", partial)
        partial.rename(target)

    def _path_for(self, *words: str) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        return self._folder / digest_of(self._program, *words)


def digest_of(*words: str) -> str:
    return hashlib.sha256(repr(words).encode()).hexdigest()[:32]


def _run(*command: str | Path, text: str = "") -> None:
    done = subprocess.run(command, input=text, capture_output=True, errors="replace", check=False)
    if done.returncode != 0:
        errors = re.findall(r"error: (.*)", done.stderr)
        raise RefusedError(errors[0] if errors else f"{os.path.basename(command[0])} failed")
