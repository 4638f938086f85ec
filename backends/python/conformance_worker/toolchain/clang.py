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
_HEADER = """\
// The header's code is in a library of its own, which must hide none of it from the kernels.
#define visibility(kind) visibility("default")
%s
// Inductor's Python bindings follow the kernel in the same file.
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <sstream>
// The link leaves out the C runtime's start files, which would define this.
extern "C" { __attribute__((weak, __visibility__("hidden"))) void* __dso_handle; }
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
        flags, libraries = self._flags_like(stock_flags)
        with tempfile.TemporaryDirectory(dir=library.parent) as folder:
            inputs: list[Path] = []
            for index, source in enumerate(sources):
                code = Path(folder, f"{index}.o")
                header = self._compile(source, flags, libraries, code)
                inputs += [code, header.with_suffix(".so")]
            linked = Path(folder, library.name)
            _run(self._linker, "-shared", "--eh-frame-hdr", *inputs, "-o", linked)
            linked.rename(library)

    def _compile(self, source: str, flags: list[str], libraries: list[str], code: Path) -> Path:
        """Returns the precompiled header that it was compiled on."""
        if "omp parallel" in source:
            raise RefusedError("clang's threads would not be those of PyTorch")
        text = _HEADER % first_include(source)
        header = self._folder / f"{digest_of(self._program, text, *flags, *libraries)}.pch"
        self._compile_on(header, text, source, flags, libraries, code)
        return header

    def _compile_on(
        self,
        header: Path,
        text: str,
        source: str,
        flags: list[str],
        libraries: list[str],
        code: Path,
    ) -> None:
        """`header` is made of `text` if need be."""
        # A kernel's errors name its file, which must pass for one of Inductor's own.
        file = code.with_suffix(".cpp")
        file.write_text(source, encoding="utf-8")
        command = (self._program, *flags, "-include-pch", str(header), str(file), "-o", str(code))
        if not header.exists():
            self._precompile(text, flags, libraries, header)
        try:
            _run(*command)
        except RefusedError as error:
            if not _STALE_HEADER.search(str(error)):
                raise
            # One of PyTorch's headers has been edited, or this is another processor.
            self._precompile(text, flags, libraries, header)
            _run(*command)

    @staticmethod
    def _flags_like(stock_flags: Sequence[str]) -> tuple[list[str], list[str]]:
        """For the compiler, and for the linker."""
        if not _EXACT_ARITHMETIC.issubset(stock_flags):
            raise RefusedError("Inductor lets its compiler change the arithmetic")
        flags = [*_OWN_FLAGS, *(flag for flag in stock_flags if flag.startswith(_SHAPES_SOURCE))]
        return flags, [flag for flag in stock_flags if flag.startswith(_SHAPES_LIBRARY)]

    def _link(self, *arguments: str | Path) -> None:
        _run(self._program, "-shared", *arguments)

    def _precompile(self, text: str, flags: list[str], libraries: list[str], header: Path) -> None:
        """Makes the header, and a library with the code of all its inline functions.

        That library needs PyTorch's, so no kernel's link has to read their symbols.
        """
        self._folder.mkdir(parents=True, exist_ok=True)
        source = header.with_suffix(".h")
        if not source.exists():
            source.write_text(text)
        ahead = ("-fpch-instantiate-templates", "-fpch-codegen")
        # Other processes share the folder, and must never see half a file.
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            partial = Path(folder, header.name)
            code, library = partial.with_suffix(".o"), partial.with_suffix(".so")
            _run(self._program, *flags, *ahead, "-xc++-header", source, "-o", partial)
            _run(self._program, *flags, partial, "-o", code)
            self._link(code, "-Wl,--no-as-needed", *libraries, "-o", library)
            for made in (code, library, partial):
                made.rename(self._folder / made.name)


def first_include(source: str) -> str:
    if include := _FIRST_INCLUDE.match(source):
        return include[1]
    raise RefusedError("Inductor's kernels do not begin with a header of PyTorch's")


def digest_of(*words: str) -> str:
    return hashlib.sha256(repr(words).encode()).hexdigest()[:32]


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, errors="replace", check=False)
    if done.returncode != 0:
        errors = re.findall(r"error: (.*)", done.stderr)
        raise RefusedError(errors[0] if errors else f"{os.path.basename(command[0])} failed")
