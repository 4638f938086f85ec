"""Builds the library in an AOTInductor package with clang."""

import contextlib
import re
import shlex
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from torch._inductor import config, cpp_builder

from conformance_worker.toolchain.clang import Clang, RefusedError, digest_of

# A wrapper begins with some 700 lines that are the same for every model.
_END_OF_RUNTIME = '} // extern "C"\n'
_KERNELS_HEADER = "#include <torch/csrc/inductor/cpp_prefix.h>\n"
_VECTOR_FLAG = re.compile("-m|-DCPU_CAPABILITY")


class PackageClang(Clang):
    def build_package(self, wrapper: str, kernels: str, constants: str, command: str) -> None:
        """`command` is that with which Inductor would link their objects."""
        link = shlex.split(re.sub(r" (-D|-isystem) +", r" \1", command))
        flags, libraries = self._flags_like(link)
        library = Path(link[link.index("-o") + 1])
        with tempfile.TemporaryDirectory(dir=library.parent) as folder:
            model, code = Path(folder, "model.o"), Path(folder, "kernels.o")
            runtime = self._compile_wrapper(wrapper, flags, model)
            header = self._compile(_KERNELS_HEADER + kernels, flags, libraries, code)
            inputs = model, runtime, code, constants, header.with_suffix(".so")
            self._link("-Wl,-Bsymbolic", *inputs, "-o", library)

    def _compile_wrapper(self, source: str, flags: list[str], code: Path) -> Path:
        """Returns the runtime's code. It calls the model's, so each library needs a copy."""
        runtime, end, model = source.partition(_END_OF_RUNTIME)
        if not end or "omp parallel" in model:
            raise RefusedError("AOTInductor's wrapper is not of the usual form")
        flags = [flag for flag in flags if not _VECTOR_FLAG.match(flag)]
        header = self._folder / f"{digest_of(self._program, runtime, *flags)}.pch"
        self._compile_on(header, runtime + end, model, flags, [], code)
        return header.with_suffix(".o")


@contextlib.contextmanager
def fast_packages(folder: Path, on_build: Callable[[], None]) -> Iterator[None]:
    """The wrapper and the kernels wait for the link, which is the first to name libraries."""
    try:
        clang = PackageClang(folder)
    except RefusedError:
        yield
        return
    stock = cpp_builder.CppBuilder.build
    waiting: dict[str, Any] = {}

    def build(builder: Any) -> None:
        sources = shlex.split(builder._sources_args)
        if sources[0].endswith((".wrapper.cpp", ".kernel.cpp")):
            waiting[sources[0]] = builder
            return
        if len(waiting) == 2 and sources[0].endswith(".wrapper.o"):
            builders = dict(waiting)
            waiting.clear()
            with contextlib.suppress(RefusedError):
                wrapper, kernels = (Path(path).read_text("utf-8") for path in builders)
                link = builder.get_command_line()
                clang.build_package(wrapper, kernels, sources[2], link)
                # Inductor goes on to delete them.
                for path in sources:
                    Path(path).touch()
                return on_build()
            for each in builders.values():
                stock(each)
        stock(builder)

    with (
        mock.patch.object(cpp_builder.CppBuilder, "build", build),
        config.patch({"aot_inductor.precompile_headers": False}),
    ):
        yield
