"""Writes one call's trace, and knows the variable of each tensor and followed number."""

from collections.abc import Callable
from typing import Any

import torch

from conformance_scripts.capture import numbers
from conformance_scripts.capture.blocks import in_modes
from conformance_scripts.capture.code import (
    Statement,
    Trace,
    Variable,
    encode,
    leaves_of,
    names_in,
    tensors_in,
)
from conformance_scripts.capture.context import Context, Place
from conformance_scripts.capture.limits import Guard
from conformance_scripts.capture.spelling import Call


class Writer:
    """`bind` names a tensor from outside the call, and is told whether it is a literal."""

    def __init__(
        self,
        context: Context,
        bind: Callable[[torch.Tensor, bool], str],
        guard: Guard,
    ) -> None:
        self.trace = Trace(modes=context.caller_modes)
        # Whether the last statement raised.
        self.raised = False
        self.place = context.place
        self._context = context
        self._bind = bind
        self._guard = guard
        self._note = guard.note
        # The objects are kept, so that no id is used twice.
        self._variables: dict[int, tuple[object, Variable]] = {}
        self._retired: list[object] = []
        self._state: set[int] = set()
        self._made: set[int] = set()
        self._result_count = 0
        self._histories: dict[str, tuple[torch.Tensor, int]] = {}

    def add_parameter(self, name: str, value: Any, argument: Any) -> None:
        self.trace.arguments[name] = argument
        if isinstance(value, torch.Tensor) and not value.is_leaf:
            self._histories[name] = (value, value._version)
        earlier = self._variables.get(id(value), (None, Variable(())))[1]
        self._variables[id(value)] = (value, Variable((*earlier.names, name)))

    def has_made(self, value: Any) -> bool:
        return id(value) in self._made

    def is_followed(self, value: Any) -> bool:
        return isinstance(value, numbers.Followed) and id(value) in self._variables

    def variable(self, value: Any) -> Variable | None:
        if self.has_made(value) and _has_custom_gradient(value):
            self._guard.departs = True
            self._guard.fall_short(f"autograd's gradient stands in for {value.grad_fn.name()}")
        if id(value) not in self._variables and isinstance(value, torch.Tensor):
            self._define_state(value, is_literal=False)
        return self._variables.get(id(value), (None, None))[1]

    def literal(self, tensor: torch.Tensor) -> Statement:
        """It is copied, as the function may go on to write to it."""
        return Statement("clone", [self._define_state(tensor.clone(), True)], {}, "method")

    def add(self, statement: Statement, place: Place | None = None) -> None:
        """Takes a statement whose arguments are still the script's own values."""
        statement.change_leaves(self._operand)
        place = place or self.place() or Place(self.trace.modes)
        statement.modes, statement.checkpoint, statement.origin = place
        # The script has caught the last statement's error, and goes on without it.
        self._forget_error()
        self.trace.body.append(statement)

    def begin(self, statement: Statement, place: Place) -> list[torch.Tensor]:
        """Adds an operator that is about to run. Returns its operands, for `end`."""
        operands = tensors_in([statement.args, statement.kwargs])
        self.add(statement, place)
        self.raised = True
        return operands

    def end(self, statement: Statement, operands: list[torch.Tensor], result: Any) -> None:
        self.raised = False
        values = leaves_of(result) if result is not None else []
        if not (statement.writes and {*map(id, values)} <= {*map(id, operands)}):
            statement.results = [self._result(value) for value in values]
        self._context.take_effects(statement, operands, result)

    def add_number(self, statement: Statement, result: Any, place: Place | None = None) -> Any:
        self.add(statement, place)
        statement.results = [self._result(result)]
        statement.number = numbers.plain(result)
        return result

    def add_sizes(self, call: Call, result: Any, place: Place, follow: Callable[[Any], Any]) -> Any:
        """Returns what the script is to get. The sizes of state are constants."""
        tensor = call.args[0] if call.args else None
        if call.name not in ("shape", "size", "numel") or id(tensor) not in self._variables:
            return result
        if id(tensor) in self._state:
            return result

        def measure(name: str, size: int, *axis: int) -> Any:
            spelling = "operator" if call.name == "shape" else "method"
            statement = Statement(f"py.{name}", [tensor, *axis], {}, spelling)
            return self.add_number(statement, follow(size), place)

        if isinstance(result, torch.Size):
            return torch.Size([measure("size", size, axis) for axis, size in enumerate(result)])
        return measure(call.name, result, *call.args[1:], *call.kwargs.values())

    def add_helper(self, parameters: list[torch.Tensor], run: Callable[[], list[Any]]) -> Statement:
        """Defines one with the statements that `run` adds. It returns the helper's results."""
        outer, visible = self.trace.body, dict(self._variables)
        place = self.place() or Place(self.trace.modes)
        definition = Statement("py.def", results=[*map(self._result, [None, *parameters])])
        self.trace.body = []
        try:
            self.add(Statement("py.return", run()), place)
            *body, ending = self.trace.body
        finally:
            self._retired += self._variables.values()
            self.trace.body, self._variables, self.raised = outer, visible, False
        definition.blocks = [[*in_modes(body, place.modes), ending]]
        self.add(definition, place)
        return definition

    def add_construct(self, statement: Statement, results: list[Any]) -> None:
        self.add(statement)
        statement.results = [*map(self._result, results)]

    def tensors(self) -> list[torch.Tensor]:
        """Those that have a variable."""
        return tensors_in([value for value, _ in self._variables.values()])

    def finish(self, outputs: list[Any], raised: bool) -> Trace:
        trace = self.trace
        trace.returns = [variable for output in outputs if (variable := self.variable(output))]
        if not raised:
            self._forget_error()
        elif not trace.body[-1].writes:
            # Otherwise a compiler may drop the failing statement as dead code.
            trace.body[-1].results = [self._result(None)]
            trace.returns = [Variable(tuple(trace.body[-1].results))]
        self._copy_written_arguments()
        self._context.drop_checkpoints(trace)
        trace.drop_unused_numbers()
        self._note_unread_numbers()
        # A followed number that the script keeps must not keep the call's tensors too.
        self._variables.clear()
        self._retired.clear()
        return trace

    def _forget_error(self) -> None:
        if self.raised:
            self._note(
                f"the program goes without {self.trace.body.pop().op}, whose error is caught"
            )
        self.raised = False

    def _copy_written_arguments(self) -> None:
        """An argument with a history becomes a leaf, and a leaf cannot be written to."""
        for name, (tensor, version) in self._histories.items():
            if tensor._version != version:
                self.trace.work_on_copy(name, self._result(None))
                self._note(f"{name} has a history and is written to, so the program copies it")

    def _note_unread_numbers(self) -> None:
        trace = self.trace
        sources = {n: n for n, value in trace.arguments.items() if not isinstance(value, str)}
        sources |= {s.results[0]: "an item()" for s in trace.body if s.op == "item" and s.results}
        read = set(names_in(trace.leaves()))
        for source in (sources[name] for name in sources if name not in read):
            self._note(f"only Python reads {source}, so the program keeps what came of its value")

    def _operand(self, value: Any) -> Any:
        variable = value if isinstance(value, Variable) else self.variable(value)
        if variable is None:
            encode(value)
        return variable or numbers.plain(value)

    def _result(self, value: Any) -> str:
        """The name is no identifier, so it is no parameter's. The function gives it a real one."""
        self._result_count += 1
        name = f"#{self._result_count}"
        if isinstance(value, torch.Tensor | numbers.Followed):
            # An operator may hand back its operand, as a cast to the same dtype does.
            if id(value) not in self._variables:
                self._made.add(id(value))
            self._variables[id(value)] = (value, Variable((name,)))
        return name

    def _define_state(self, tensor: torch.Tensor, is_literal: bool) -> torch.Tensor:
        self._variables[id(tensor)] = (tensor, Variable((self._bind(tensor, is_literal),)))
        self._state.add(id(tensor))
        return tensor


def _has_custom_gradient(value: Any) -> bool:
    node = getattr(value, "grad_fn", None)
    is_custom = isinstance(node, torch.autograd.function.BackwardCFunction)
    is_kept = getattr(node, "is_captured", False)
    return is_custom and not is_kept and type(node).__name__ != "CheckpointFunctionBackward"
