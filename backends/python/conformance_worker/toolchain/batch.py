"""Starting clang costs twice what a kernel does, so the kernels of one graph share a file."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any
from unittest import mock

from conformance_worker.parts.hooks import find
from conformance_worker.toolchain.clang import first_include

_RENAMED = """
#define kernel {name}
#define PyInit_kernel PyInit_{name}
namespace of_{name} {{
{source}
}}
#undef kernel
#undef PyInit_kernel
"""


def joined(kernels: Mapping[str, str]) -> str:
    """A source with a Python module for each kernel, whose name is its key."""
    header = first_include(next(iter(kernels.values())))
    return header + "".join(_RENAMED.format(name=name, source=kernels[name]) for name in kernels)


@contextlib.contextmanager
def asking_ahead(bindings: Any) -> Iterator[None]:
    """Has Inductor ask for all of a graph's kernels before it waits for one, as with threads."""
    module = find("torch._inductor.async_compile")
    if not hasattr(module, "LambdaFuture"):
        yield
        return
    stock_wait = module.AsyncCompile.wait

    def ask(_: object, types: list[str], source: str) -> Any:
        return module.LambdaFuture(bindings.load_pybinding_async(types, source))

    def wait(compiler: object, scope: dict[str, Any]) -> None:
        for name, value in scope.items():
            if isinstance(value, module.LambdaFuture):
                scope[name] = value.result()
        stock_wait(compiler, scope)

    with mock.patch.multiple(module.AsyncCompile, cpp_pybinding=ask, wait=wait):
        yield
