"""Mechanisms that PyTorch has no setting for, or none that is cheap."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch

from conformance_worker.execution import Function
from conformance_worker.parts.hooks import find, hooked, is_compiling_program
from conformance_worker.parts.ledger import Ledger, Part, Rank, source_of
from conformance_worker.parts.operators import tensors_in


def watch_vectorisation(ledger: Ledger) -> contextlib.AbstractContextManager[None]:
    """`cpp.simdlen` would do, at the price of another precompiled header."""

    def generate(original: Any, kernel: Any, *arguments: Any) -> Any:
        part = Part("vectorisation", Rank.CODE_GENERATION, source_of(original), broad=True)
        if kernel.picked_vec_isa and not ledger.allows(part):
            kernel.picked_vec_isa = find("torch._inductor.cpu_vec_isa:invalid_vec_isa")
        return original(kernel, *arguments)

    return hooked("torch._inductor.codegen.cpp:CppKernelProxy", "codegen_functions", generate)


@contextlib.contextmanager
def watch_recomputation(ledger: Ledger) -> Iterator[None]:
    """Without it, the backward is given every value of the forward that it reads."""

    def partition(original: Any, *arguments: Any, **keywords: Any) -> Any:
        if ledger.allows(Part("recomputation", Rank.MECHANISM, source_of(original), broad=True)):
            return original(*arguments, **keywords)
        keywords.pop("compiler", None)
        return find("torch._functorch.partitioners:default_partition")(*arguments, **keywords)

    name = "min_cut_rematerialization_partition"
    with (
        hooked("torch._dynamo.backends.debugging", name, partition),
        hooked("torch._inductor.compile_fx", name, partition),
    ):
        yield


def watch_subexpressions(ledger: Ledger) -> contextlib.AbstractContextManager[None]:
    """It is a step of recomputation, which would otherwise be blamed for it."""

    def merge(original: Any, graph: Any, *arguments: Any, **keywords: Any) -> Any:
        merged = original(graph, *arguments, **keywords)
        part = Part("common subexpressions", Rank.REWRITE, source_of(original))
        return merged if len(merged.nodes) == len(graph.nodes) or ledger.allows(part) else graph

    return hooked("torch._functorch.partitioners", "fx_graph_cse", merge)


class _Abandoned(BaseException):
    """No `Exception`, so that PyTorch's handlers let it through."""


@contextlib.contextmanager
def watch_writes(ledger: Ledger) -> Iterator[None]:
    """AOTAutograd cannot do without these, so a graph that needs one runs as Dynamo left it."""

    def require(name: str, function: object) -> None:
        if not ledger.allows(Part(name, Rank.LAST_RESORT, source_of(function), broad=True)):
            raise _Abandoned

    def merge(original: Any, *arguments: Any, **keywords: Any) -> Any:
        merged = original(*arguments, **keywords)
        if merged[-1] is not None and is_compiling_program():
            require("synthetic bases", original)
        return merged

    def compile_graph(original: Any, module: Any, *arguments: Any, **keywords: Any) -> Any:
        try:
            if any(map(_writes, module.graph.nodes)):
                mode = find("torch._subclasses.functional_tensor:FunctionalTensorMode")
                require("functionalization", mode.__torch_dispatch__)
            return original(module, *arguments, **keywords)
        except _Abandoned:
            return module.forward

    with (
        hooked("torch._functorch._aot_autograd.runtime_wrappers", "merge_view_inputs", merge),
        hooked("torch._dynamo.backends.common", "aot_module_simplified", compile_graph),
    ):
        yield


def _writes(node: Any) -> bool:
    """Dynamo's example values count the writes to them as it traces."""
    examples = tensors_in(node.meta.get("example_value"))
    return any(not tensor.is_inference() and tensor._version > 0 for tensor in examples)


def with_guards(ledger: Ledger, compiled: Function) -> Function:
    """Without guards to say that a graph still holds, each call is compiled afresh."""
    if ledger.allows(Part("guards", Rank.GUARDS, "torch/_dynamo/guards.py", broad=True)):
        return compiled

    def call(*arguments: Any) -> Any:
        torch._dynamo.reset_code_caches()
        return compiled(*arguments)

    return call
