"""Stands between Inductor and its C++ compiler, and hands what it can to clang."""

import contextlib
import functools
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import torch

from conformance_worker import vector_isa
from conformance_worker.parts.hooks import find
from conformance_worker.toolchain.batch import asking_ahead, joined
from conformance_worker.toolchain.cache import (
    ToolchainCache,
    keep_outputs_whole,
    share_headers_among_forks,
)
from conformance_worker.toolchain.clang import Clang, RefusedError, digest_of

_CODE_CACHE = "torch._inductor.codecache"
_OTHER_WAY = f"PyTorch {torch.__version__} builds its kernels in another way"

# A library is never unloaded, and Linux allows a process 65,530 mappings, at five for each.
_MAX_LIBRARIES = 4000


_FAILED_BUILD = (RefusedError, ImportError, OSError)


@dataclass(frozen=True)
class _Order:
    """A library that Inductor has asked for."""

    loader: Any
    sources: list[str]
    flags: list[str]

    @functools.cached_property
    def key(self) -> str:
        return f"clang{digest_of(*self.sources, *self.flags)}"

    def is_like(self, other: "_Order") -> bool:
        is_kernel = self.loader.entry_function == "kernel" and len(self.sources) == 1
        return is_kernel and (self.loader, self.flags) == (other.loader, other.flags)


class Toolchain:
    """A process has one, which `toolchain()` gives."""

    def __init__(self) -> None:
        self.cache = ToolchainCache()
        vector_isa.shorten_probes(self.cache.vector_code_builds())
        self.cache.restore()
        share_headers_among_forks()
        keep_outputs_whole()
        self._libraries: dict[str, Any] = {}
        self._orders: list[_Order] = []
        # Whether a kernel that clang built has been loaded since `forget`.
        self.was_fast = False
        # Why the last kernel that was offered to clang went to the stock toolchain.
        self.refusal = _OTHER_WAY

    @property
    def is_full(self) -> bool:
        return len(self._libraries) > _MAX_LIBRARIES

    def forget(self) -> None:
        """Inductor keeps a graph's Python by its text, with the kernels that it had at first."""
        self.was_fast = False
        if hasattr(modules := find(f"{_CODE_CACHE}:PyCodeCache"), "cache_clear"):
            modules.cache_clear()

    @contextlib.contextmanager
    def fast(self, on_first_kernel: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Outside this, Inductor is left alone. The two toolchains share no file and no cache."""
        bindings = find(f"{_CODE_CACHE}:CppPythonBindingsCodeCache")
        if not hasattr(bindings, "load_async"):
            yield
            return
        stock = bindings.load_async.__func__

        def load(loader: Any, /, *arguments: Any, **keywords: Any) -> Callable[[], Any]:
            try:
                order = _order_of(loader, *arguments, **keywords)
            except RefusedError as error:
                self.refusal = str(error)
                return stock(loader, *arguments, **keywords)  # type: ignore[no-any-return]
            self._orders.append(order)

            def result() -> Any:
                try:
                    library = self._load(order)
                except _FAILED_BUILD as error:
                    self.refusal = str(error)
                    return stock(loader, *arguments, **keywords)()
                if not self.was_fast:
                    self.was_fast = True
                    on_first_kernel()
                return library

            return result

        with mock.patch.object(bindings, "load_async", classmethod(load)), asking_ahead(bindings):
            yield

    def _load(self, order: _Order) -> Any:
        """A Python module with a kernel, or with a whole graph under the C++ wrapper."""
        orders, self._orders = self._orders, []
        together = {
            each.key: each.sources[0]
            for each in orders
            if each.key not in self._libraries and each.is_like(order)
        }
        if len(together) > 1:
            # If the joint build fails, each kernel is built alone, and fails or not by itself.
            with contextlib.suppress(*_FAILED_BUILD):
                path = self._built([joined(together)], order.flags)
                for key in together:
                    loader: Any = type(key, (order.loader,), {"entry_function": key})
                    self._libraries[key] = loader._load_library(path, key)
        if order.key not in self._libraries:
            path = self._built(order.sources, order.flags)
            self._libraries[order.key] = order.loader._load_library(path, order.key)
        return self._libraries[order.key]

    def _built(self, sources: list[str], flags: list[str]) -> str:
        path = Path(find(_CODE_CACHE).cache_dir(), f"clang{digest_of(*sources, *flags)}.so")
        if not path.exists():
            Clang(self.cache.folder).build(sources, flags, path)
        return str(path)


@functools.cache
def toolchain() -> Toolchain:
    return Toolchain()


def _order_of(loader: Any, source: str, device_type: object = "cpu", **keywords: Any) -> _Order:
    if device_type != "cpu" or keywords.get("extra_flags") or keywords.get("cuda"):
        raise RefusedError("it is not one of Inductor's usual kernels")
    sources = [text for text in (source, keywords.get("optimized_code")) if text]
    return _Order(loader, sources, _stock_flags(loader))


def _stock_flags(loader: Any) -> list[str]:
    from torch._inductor import cpp_builder, cpu_vec_isa

    try:
        options = cpp_builder.CppTorchDeviceOptions(
            **loader.cpp_compile_command_flags,
            device_type="cpu",
            vec_isa=cpu_vec_isa.pick_vec_isa(),
        )
    except AttributeError:
        raise RefusedError(_OTHER_WAY) from None
    command = cpp_builder.CppBuilder(name="o", sources="i", BuildOption=options).get_command_line()
    words = iter(shlex.split(command))
    return [word + next(words) if word in ("-D", "-isystem") else word for word in words]
