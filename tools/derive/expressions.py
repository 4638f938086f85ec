"""Makes calls that have the shape of one of the pattern matcher's expressions.

An expression leaves its operands and most of its numbers open. They are drawn by their types in
the operator's schema, and mostly repeat earlier ones, since that is what a rewrite looks for.
"""

import operator
import random
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch._inductor import pattern_matcher as matcher

from derive import schemas

_SIZE = 4
_LISTS = ([2, 2], [1, 3], [4, 4], [16], [2, 8], [4, 2, 2], [4, 4, 4], [4, 16])


def _overloads(target: Any) -> list[schemas.Overload]:
    if isinstance(target, torch._ops.OpOverload) and target.namespace == "aten":
        return [target]
    name = target if isinstance(target, str) else target.__name__.partition(".")[0]
    if name == "convert_element_type":
        return [torch.ops.aten.to.dtype]
    return [op for op in schemas.overloads_of(name) if not op._schema.is_mutable]


class Instance:
    """Its first call draws what is open, and later calls repeat that."""

    def __init__(self, expression: Any, draws: random.Random, dtype: torch.dtype) -> None:
        self._expression = expression
        self._draws = draws
        self._dtype = dtype
        self._shape = [_SIZE] * draws.choice((2, 2, 3))
        self._drawn: list[Any] = []
        self._by_type: dict[str, list[Any]] = {"List[int]": [self._shape]}
        self._replay: Iterator[Any] | None = None
        self._known: dict[Any, Any] = {}

    def __call__(self) -> Any:
        self._known = {}
        results = self._value(self._expression, None, None)
        self._replay = iter(self._drawn)
        return results

    def _once(self, draw: Callable[[], Any]) -> Any:
        if self._replay is not None:
            return next(self._replay)
        self._drawn.append(draw())
        return self._drawn[-1]

    def _value(self, node: Any, parameter: Any, place: int | None) -> Any:
        """`place` is the node's position in a list of like ones."""
        if isinstance(node, list | tuple):
            return [self._value(item, parameter, place) for item in node]
        if isinstance(node, matcher.MultiOutputPattern):
            return self._value(node.outputs, None, None)
        if isinstance(node, matcher.ListOf | matcher.RepeatedExpr):
            inner = node.pattern if isinstance(node, matcher.ListOf) else node.inner_pattern
            return [self._value(inner, parameter, each) for each in range(2)]
        if not isinstance(node, matcher.PatternExpr):
            return node
        key = getattr(node, "name", node)
        if key not in self._known:
            is_call = hasattr(node, "fns")
            value = self._call(node, place) if is_call else self._leaf(parameter)
            # Each item of a list has a call of its own, on the pieces of one split.
            if place is not None and is_call and torch.is_tensor(value):
                return value
            self._known[key] = value
        return self._known[key]

    def _call(self, node: Any, place: int | None) -> Any:
        given, named = list(getattr(node, "args", [])), getattr(node, "kwargs", {})
        if node.fns[0] is operator.getitem:
            return self._value(given[0], None, None)[place or 0]
        op = self._once(lambda: self._draws.choice(_overloads(node.fns[0])))
        arguments = {}
        for position, parameter in enumerate(op._schema.arguments):
            if parameter.name in schemas.PLACEMENT:
                continue
            if position < len(given) or parameter.name in named:
                inner = given[position] if position < len(given) else named[parameter.name]
                arguments[parameter.name] = self._value(inner, parameter, place)
            elif not parameter.has_default_value():
                arguments[parameter.name] = self._leaf(parameter)
        leading = op._schema.arguments[: schemas.positional_count(op)]
        positional = [arguments.pop(item.name) for item in leading]
        return op(*positional, **arguments)

    def _leaf(self, parameter: Any) -> Any:
        return self._once(lambda: self._draw(parameter))

    def _draw(self, parameter: Any) -> Any:
        kind = str(parameter.real_type).replace("SymInt", "int")
        kind = kind.removeprefix("Optional[")[:-1] if kind.startswith("Optional") else kind
        draws, rank = self._draws, len(self._shape)
        if parameter.name == "index" and kind == "Tensor":
            return torch.randint(_SIZE, (*self._shape[:-1], 1))
        if kind == "List[Tensor]":
            return [self._tensor() for _ in range(2)]
        if kind == "Tensor":
            is_number = parameter.name == "other" and draws.random() < 0.4
            return 0.5 if is_number else self._tensor()
        if parameter.name == "dims":
            return list(range(rank))[::-1]
        if parameter.name == "dim":
            axis = self._usual("axis", [0, 1, -1])
            return [axis] if kind == "List[int]" else axis
        pools: dict[str, Any] = {
            "List[int]": _LISTS,
            "int": [1, 2, _SIZE],
            "number": [1, 2, 0.5],
            "bool": [True, True, False],
            "ScalarType": [self._dtype, torch.float32, torch.bfloat16],
        }
        return self._usual(kind, pools[kind])

    def _tensor(self) -> torch.Tensor:
        return (1 + 3 * torch.rand(self._shape)).to(self._dtype)

    def _usual(self, kind: str, pool: Any) -> Any:
        earlier = self._by_type.setdefault(kind, [])
        earlier.append(
            self._draws.choice(earlier if earlier and self._draws.random() < 0.6 else pool)
        )
        return earlier[-1]
