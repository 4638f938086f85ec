"""Decompositions. One that is off leaves its operator whole, for the eager kernel."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch

from conformance_worker.parts.hooks import hooked, is_compiling_program
from conformance_worker.parts.ledger import Ledger, Part, Rank, source_of
from conformance_worker.parts.operators import DECOMPOSITION, is_off, part_name

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd


def _part(operator: Any, function: object) -> Part:
    return Part(part_name(DECOMPOSITION, operator), Rank.DECOMPOSITION, source_of(function))


def watch_table(ledger: Ledger) -> contextlib.AbstractContextManager[None]:
    """Those that a back end asks AOTAutograd for."""

    def decompose(original: Any, mode: Any, operator: Any, *arguments: Any) -> Any:
        table = _table(mode)
        if operator not in table or not is_compiling_program() or not _has_kernel(operator):
            return original(mode, operator, *arguments)
        if is_off(ledger, DECOMPOSITION, operator):
            return NotImplemented
        # A decomposition that another one calls is the more specific, and begins later.
        start = ledger.now()
        result = original(mode, operator, *arguments)
        if result is not NotImplemented:
            ledger.note(_part(operator, table[operator]), since=start)
        return result

    return hooked("torch.fx.experimental.proxy_tensor", "maybe_handle_decomp", decompose)


def _has_kernel(operator: Any) -> bool:
    """Whether Inductor could call it. A composite would only be decomposed in another way."""
    gives_tensors = any("Tensor" in str(result.type) for result in operator._schema.returns)
    return gives_tensors and not operator._can_decompose()


def _table(mode: Any) -> Any:
    """PyTorch has moved it from a global to a context variable, and then to the tracing mode."""
    if hasattr(mode, "decomposition_table"):
        return mode.decomposition_table
    table = torch.fx.experimental.proxy_tensor.CURRENT_DECOMPOSITION_TABLE
    return table if isinstance(table, Mapping) else table.get({})


@contextlib.contextmanager
def watch_composites(ledger: Ledger) -> Iterator[None]:
    """Those that stand in for a composite C++ kernel in every trace, before autograd."""

    def watched(operator: Any, function: Callable[..., Any]) -> Callable[..., Any]:
        def decompose(*arguments: Any, **keywords: Any) -> Any:
            if is_compiling_program() and not ledger.allows(_part(operator, function)):
                return operator._op_dk(_COMPOSITE, *arguments, **keywords)
            return function(*arguments, **keywords)

        return decompose

    def install(operator: Any, function: Callable[..., Any]) -> None:
        operator.py_kernels[_COMPOSITE] = function
        operator._dispatch_cache.clear()

    with contextlib.ExitStack() as restore:
        for operator in _composites():
            function = operator.py_kernels[_COMPOSITE]
            restore.callback(install, operator, function)
            install(operator, watched(operator, function))
        yield


def _composites() -> list[Any]:
    # An overload with a kernel in Python has been looked up, and so is an attribute by now.
    packets = [getattr(torch.ops.aten, name) for name in list(torch.ops.aten)]
    return [
        operator
        for packet in packets
        for operator in vars(packet).values()
        if isinstance(operator, torch._ops.OpOverload)
        and _COMPOSITE in operator.py_kernels
        and torch._C._dispatch_has_kernel_for_dispatch_key(operator.name(), _COMPOSITE)
    ]
