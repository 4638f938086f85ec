"""What a PyTorch lacks, or is documented to refuse, of the constructs in docs/higher-order.md."""

import pkgutil
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch

from conformance_worker.execution import Function, execute
from conformance_worker.protocol import Json

# What the printed source uses for each construct that PyTorch 2.0 does not have.
_NEEDS = {
    "py.cond": "torch:cond",
    "py.while_loop": "torch:while_loop",
    "py.scan": "torch._higher_order_ops:scan.__call__",
    "py.associative_scan": "torch._higher_order_ops:associative_scan.__call__",
    "py.map": "torch._higher_order_ops:map.__call__",
    "py.flex_attention": "torch.nn.attention.flex_attention:flex_attention",
    "py.custom_op": "torch.library:custom_op",
}

# How eager words a breach of a construct's rules. If only the compiler says so, it is at fault.
_RULES = (
    "Encountered aliasing during higher order op tracing",
    "Encountered input mutation during higher order op tracing",
    "to have same metadata",
    "When merging two branches' output in torch.cond",
    "does not support automatic differentiation for outputs with complex dtype",
    "Batching rule not implemented",
    "called random operation while in randomness error mode",
    "Trying to use forward AD with",
    "may not alias any inputs",
    "FlexAttention does not support",
)


def _statements(block: list[Json]) -> Iterator[Json]:
    for statement in block:
        yield statement
        for inner in statement.get("blocks", []):
            yield from _statements(inner)


def _used_in(program: Json) -> set[str]:
    return {item["op"] for each in program["functions"] for item in _statements(each["body"])}


def missing_construct(program: Json) -> str | None:
    """Why this PyTorch cannot load the program's source, if it cannot."""
    for construct in sorted(_used_in(program) & _NEEDS.keys()):
        try:
            pkgutil.resolve_name(_NEEDS[construct])
        except (AttributeError, ImportError):
            return f"this PyTorch has no {construct.removeprefix('py.')}"
    return None


def broken_rule(error: BaseException | None) -> str | None:
    """The rule that eager's error says a program has broken."""
    return next((rule for rule in _RULES if rule in str(error)), None)


def broken_branch(program: Json, source: str) -> str | None:
    """Why a compiler may refuse a `cond` that eager runs.

    On a Python number eager looks at one branch only. A compiler that makes the number symbolic
    traces both.
    """
    if "py.cond" not in _used_in(program):
        return None
    cond = torch.cond

    def with_both(predicate: Any, if_true: Function, if_false: Function, operands: Any) -> Any:
        if not isinstance(predicate, torch.Tensor):
            assert _kinds_of(if_true(*operands)) == _kinds_of(if_false(*operands))
        return cond(predicate, if_true, if_false, operands)

    with mock.patch.object(torch, "cond", with_both):
        is_broken = execute(program, source, lambda function: function)[-1].failed
    return (
        "the branch of a cond that is not taken fails, or has other results" if is_broken else None
    )


def _kinds_of(results: Any) -> list[tuple[torch.dtype, torch.Size]]:
    tensors = results if isinstance(results, tuple) else (results,)
    return [(tensor.dtype, tensor.shape) for tensor in tensors]
