"""Dynamo's symbolic sizes, which are expressions in symbols that its graph takes as arguments."""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import sympy
import torch
from torch.utils._sympy.functions import FloorDiv

_OPERATORS = {sympy.Add: operator.add, sympy.Mul: operator.mul, FloorDiv: operator.floordiv}

Apply = Callable[[Callable[..., Any], Any, Any], Any]


def symbols_of(graph: Any) -> dict[Any, Any]:
    """The node that holds each symbol whose value is known before the graph runs."""
    sizes = {node: node.meta.get("example_value") for node in graph.find_nodes(op="placeholder")}
    return {
        size.node.expr: node
        for node, size in sizes.items()
        if isinstance(size, torch.SymInt) and size.node.expr.is_Symbol and size.node.has_hint()
    }


def is_computable(size: object, symbols: Mapping[Any, Any]) -> bool:
    if not isinstance(size, torch.SymInt):
        return type(size) is int
    return all(
        part.is_Integer or part in symbols or type(part) in _OPERATORS or _is_power(part)
        for part in sympy.preorder_traversal(size.node.expr)
    )


def compute(size: int | torch.SymInt, value_of: Callable[[Any], Any], apply: Apply) -> Any:
    """An integer, or what `apply` makes of an operator and two operands."""

    def of(part: Any) -> Any:
        if part.is_Integer:
            return int(part)
        if part.is_Symbol:
            return value_of(part)
        if _is_power(part):
            return functools.reduce(
                functools.partial(apply, operator.mul), [of(part.base)] * part.exp
            )
        return functools.reduce(
            functools.partial(apply, _OPERATORS[type(part)]), map(of, part.args)
        )

    return size if isinstance(size, int) else of(size.node.expr)


def typical(value: Any) -> Any:
    """A number as it is in the call that is being traced, or None if only running tells."""
    is_symbolic = isinstance(value, torch.SymInt | torch.SymFloat | torch.SymBool)
    return value.node.hint if is_symbolic else value


def _is_power(part: Any) -> bool:
    return bool(isinstance(part, sympy.Pow) and part.exp.is_Integer and part.exp > 0)
