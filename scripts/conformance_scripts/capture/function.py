"""How calls that look alike become one function."""

import copy
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from conformance_worker.protocol import Json

from conformance_scripts.capture.blocks import add_blocks
from conformance_scripts.capture.code import (
    Number,
    Trace,
    Variable,
    map_leaves,
    names_in,
    renaming,
    statements_in,
)
from conformance_scripts.capture.names import Names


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

    def finish(self, names: Names, has_dynamic_sizes: bool) -> tuple[Json, list[Json]]:
        """The function, and the origins of its operators. Gives each trace the new arguments."""
        trace = self._unified(names)
        self._fold_numbers(trace, has_dynamic_sizes)
        add_blocks(trace)
        _name_results(trace, names)
        function = {
            "name": self.name,
            "parameters": list(self._traces[0].arguments),
            "body": [statement.json() for statement in trace.body],
            "returns": names_in(trace.returns),
        }
        made = [item for item in statements_in(trace.body) if item.results and item.origin.line]
        return function, [{"result": item.results[0], **asdict(item.origin)} for item in made]

    def _unified(self, names: Names) -> Trace:
        columns = _columns(self._traces)
        varying: dict[str, str] = {}

        def unify(_leaf: Any) -> Any:
            column = next(columns)
            if isinstance(column[0], Variable):
                return Variable((_common_names(column)[0],))
            if _is_constant(column):
                return column[0]
            name = varying.setdefault(repr(column), names.local("number", len(varying)))
            for trace, value in zip(self._traces, column, strict=True):
                trace.arguments[name] = value
            return Variable((name,))

        trace = copy.copy(self._traces[0])
        trace.body = list(map(copy.copy, trace.body))
        trace.change_leaves(unify)
        return trace

    def _fold_numbers(self, trace: Trace, has_dynamic_sizes: bool) -> None:
        """A number that a compiler would take for a constant is written as one."""
        constants: dict[Variable, Number] = {}

        def fold(leaf: Any) -> Any:
            return constants.get(leaf, leaf) if isinstance(leaf, Variable) else leaf

        for position, statement in enumerate(trace.body):
            for each in statements_in([statement]):
                each.change_leaves(fold)
            if statement.number is None:
                continue
            if statement.op in ("py.size", "py.numel"):
                column = tuple(other.body[position].number for other in self._traces)
                is_constant = _is_constant(column) and not has_dynamic_sizes
            else:
                is_constant = not statement.reads()
            if is_constant:
                constants[Variable(tuple(statement.results))] = statement.number
        trace.drop_unused_numbers()


def _name_results(trace: Trace, names: Names) -> None:
    new_names = {}
    for statement in statements_in(trace.body):
        for position, result in enumerate(statement.results):
            stem = "t" if statement.number is None else "n"
            is_helper = statement.op == "py.def" and position == 0
            new_names[result] = names.result("block" if is_helper else stem)
        statement.results = [new_names[result] for result in statement.results]
    trace.change_leaves(renaming(new_names))


def _outline(trace: Trace) -> object:
    def kind(leaf: Any) -> Any:
        return (
            Variable if isinstance(leaf, Variable) else Number if isinstance(leaf, Number) else leaf
        )

    tensors = [(name, isinstance(value, str)) for name, value in trace.arguments.items()]
    body = [
        (s.op, s.spelling, s.results, s.modes, s.checkpoint, map_leaves([s.args, s.kwargs], kind))
        for s in statements_in(trace.body)
    ]
    return tensors, trace.modes, body, len(trace.returns)


def _columns(traces: list[Trace]) -> Iterator[tuple[Any, ...]]:
    return zip(*(trace.leaves() for trace in traces), strict=True)


def _is_constant(column: tuple[Any, ...]) -> bool:
    return len(set(map(repr, column))) == 1


def _common_names(column: tuple[Variable, ...]) -> list[str]:
    return [name for name in column[0].names if all(name in other.names for other in column)]
