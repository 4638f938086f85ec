"""What one traced call looks like, and how calls that look alike become one function."""

import builtins
import keyword
import math
import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from conformance_worker.protocol import Json
from conformance_worker.tensors import DTYPE_NAMES

Number = bool | int | float | complex


class UncapturableError(Exception):
    """The script does something that a program cannot."""


@dataclass(frozen=True)
class Variable:
    """A value, by every name that it has: one tensor may have been passed twice."""

    names: tuple[str, ...]


@dataclass
class Statement:
    op: str
    args: list[Any]
    kwargs: dict[str, Any]
    spelling: str
    results: list[str] = field(default_factory=list)


@dataclass
class Trace:
    # Each parameter's argument: a tensor's name or a number.
    arguments: dict[str, str | Number] = field(default_factory=dict)
    body: list[Statement] = field(default_factory=list)
    returns: list[Variable] = field(default_factory=list)

    def map_leaves(self, change: Callable[[Any], Any]) -> tuple[list[Json], list[Any]]:
        """The body and the returns, with `change` applied to each argument that is no list."""
        body = [
            {
                "results": statement.results,
                "op": statement.op,
                "args": map_leaves(statement.args, change),
                "kwargs": map_leaves(statement.kwargs, change),
                "spelling": statement.spelling,
            }
            for statement in self.body
        ]
        return body, map_leaves(self.returns, change)

    def work_on_copy(self, parameter: str, copy: str) -> None:
        def rename(leaf: Any) -> Any:
            return Variable((copy,)) if parameter in getattr(leaf, "names", ()) else leaf

        for statement in self.body:
            statement.args, statement.kwargs = map_leaves(
                [statement.args, statement.kwargs], rename
            )
        self.returns = map_leaves(self.returns, rename)
        self.body.insert(0, Statement("clone", [Variable((parameter,))], {}, "method", [copy]))

    def leaves(self) -> list[Any]:
        found: list[Any] = []
        self.map_leaves(found.append)
        return found


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        return [map_leaves(item, change) for item in value]
    if isinstance(value, dict):
        return {key: map_leaves(item, change) for key, item in value.items()}
    return change(value)


def leaves_of(value: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(value, found.append)
    return found


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in leaves_of(value) if isinstance(leaf, torch.Tensor)]


class Names:
    """Hands out identifiers. State is seen from outside functions and from inside them."""

    def __init__(self) -> None:
        reserved = {*keyword.kwlist, *dir(builtins), *dir(torch.nn.Module), "torch", "self"}
        self._outside = set(reserved)
        self._inside = set(reserved)
        self._locals: dict[Hashable, str] = {}

    def outer(self, stem: str) -> str:
        return _fresh(stem, self._outside)

    def state(self, stem: str) -> str:
        return _fresh(stem, self._outside, self._inside)

    def local(self, stem: str, key: Hashable = None) -> str:
        """The same name each time, so that two traces of one function agree."""
        if (stem, key) not in self._locals:
            self._locals[stem, key] = _fresh(stem, self._inside)
        return self._locals[stem, key]


def _fresh(stem: str, *scopes: set[str]) -> str:
    stem = re.sub(r"\W+", "_", stem, flags=re.ASCII).strip("_")
    stem = stem if stem[:1].isalpha() else f"x{stem}"
    name, count = stem, 1
    while any(name in scope for scope in scopes):
        count += 1
        name = f"{stem}_{count}"
    for scope in scopes:
        scope.add(name)
    return name


def encode(value: Any) -> Any:
    """A constant as the program format writes it."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return int(value)
    if isinstance(value, float):
        return {"float": _encode_float(value)}
    if isinstance(value, complex):
        return {"complex": [_encode_float(value.real), _encode_float(value.imag)]}
    if isinstance(value, str):
        return {"string": value}
    if isinstance(value, torch.dtype) and value in DTYPE_NAMES:
        return {"dtype": DTYPE_NAMES[value]}
    if isinstance(value, torch.memory_format):
        return {"memory_format": str(value).removeprefix("torch.")}
    raise UncapturableError(f"a program cannot hold the argument {value!r:.60}")


def _encode_float(value: float) -> float | str:
    text = repr(float(value))
    return float(value) if math.isfinite(value) and text != "-0.0" else text


class Function:
    """Traces that differ only in numbers. A number that differs becomes a parameter."""

    def __init__(self, name: str, first: Trace) -> None:
        self.name = name
        self._traces = [first]
        self._outline = _outline(first)

    def adopt(self, trace: Trace) -> bool:
        if _outline(trace) != self._outline:
            return False
        columns = _columns([*self._traces, trace])
        if not all(_common_names(c) for c in columns if isinstance(c[0], Variable)):
            return False
        self._traces.append(trace)
        return True

    def finish(self, names: Names) -> Json:
        """Also gives each trace the arguments of the new parameters."""
        columns = _columns(self._traces)
        varying: dict[str, str] = {}

        def unify(_leaf: Any) -> Any:
            column = next(columns)
            if isinstance(column[0], Variable):
                return _common_names(column)[0]
            if len(set(map(repr, column))) == 1:
                return encode(column[0])
            name = varying.setdefault(repr(column), names.local("number", len(varying)))
            for trace, value in zip(self._traces, column, strict=True):
                trace.arguments[name] = value
            return name

        body, returns = self._traces[0].map_leaves(unify)
        parameters = list(self._traces[0].arguments)
        return {"name": self.name, "parameters": parameters, "body": body, "returns": returns}


def _outline(trace: Trace) -> object:
    def kind(leaf: Any) -> Any:
        return (
            Variable if isinstance(leaf, Variable) else Number if isinstance(leaf, Number) else leaf
        )

    tensors = [(name, isinstance(value, str)) for name, value in trace.arguments.items()]
    return tensors, trace.map_leaves(kind)


def _columns(traces: list[Trace]) -> Iterator[tuple[Any, ...]]:
    return zip(*(trace.leaves() for trace in traces), strict=True)


def _common_names(column: tuple[Variable, ...]) -> list[str]:
    return [name for name in column[0].names if all(name in other.names for other in column)]
