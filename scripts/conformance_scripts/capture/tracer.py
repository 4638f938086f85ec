"""Records the statements of one call of a compiled function, while it runs eagerly."""

import contextlib
import functools
import inspect
import types
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from conformance_scripts.capture import extensions, numbers, stack
from conformance_scripts.capture.code import Number, Statement, UncapturableError
from conformance_scripts.capture.context import Place
from conformance_scripts.capture.limits import Guard, expect_aten, expect_capturable, reads_data
from conformance_scripts.capture.spelling import Call, Speller, plain_statement
from conformance_scripts.capture.writer import Writer

_OVERRIDE_TESTS = [f"has_torch_function{kind}" for kind in ("", "_unary", "_variadic")]


class Tracer(TorchFunctionMode):  # type: ignore[misc]
    """It follows the sizes of tensors too, if `follows_sizes`."""

    def __init__(self, writer: Writer, speller: Speller, guard: Guard, follows_sizes: bool) -> None:
        super().__init__()
        self.writer = writer
        self._speller = speller
        self.guard = guard
        self._follows_sizes = follows_sizes
        self._opened: list[Any] = []
        # Whether the script's own code is running, and not an operator or the recorder.
        self._is_listening = False
        # Whether a construct is running whose helpers have been recorded already.
        self.is_paused = False
        self._helper_depth = 0

    def run(self, function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
        with _unnoticed(), stack.watching(self._on_request), self._listening(True), self:
            return function(*args, **kwargs)

    def follow(self, number: Any) -> Any:
        return numbers.follow(number, self._on_arithmetic)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        before, self.is_paused = self.is_paused, True
        try:
            with self._listening(False):
                yield
        finally:
            self.is_paused = before

    def helper(self, parameters: list[torch.Tensor], run: Callable[[], list[Any]]) -> Statement:
        """Records `run` as a helper, and leaves the random generator as it was."""
        with self.paused():
            state = torch.get_rng_state()
        self._helper_depth += 1
        try:
            return self.writer.add_helper(parameters, run)
        finally:
            self._helper_depth -= 1
            with self.paused():
                torch.set_rng_state(state)

    def __torch_function__(
        self, function: Any, _types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if self.is_paused:
            return function(*args, **kwargs or {})
        if definition := extensions.definition_of(function):
            with self:
                return extensions.custom_operator(self, definition, args, kwargs or {})
        with self._listening(False):
            with self.guard.own_work():
                caller = stack.caller()
                call = Call(function, tuple(args), kwargs or {}, stack.is_at_operator(caller))
                place = self.writer.place()
                statement = self._spell(call) if place else None
            if place is None:
                return call()
            if statement is not None:
                return self._run(call, statement, place)
            if inspect.isfunction(function) and function not in self._opened:
                return self._open(call)
            with _Descent(functools.partial(self._run_aten, call, place)):
                result = call()
            if not self._follows_sizes or self._helper_depth or numbers.could_tell(caller.f_code):
                return result
            with self.guard.own_work():
                return self.writer.add_sizes(call, result, place, self.follow)

    def _spell(self, call: Call) -> Statement | None:
        expect_capturable(call)
        if reads_data(call):
            if self._helper_depth:
                raise UncapturableError("a tensor's data reaches Python inside a helper")
            self.guard.note("a tensor's data reaches Python, and the program keeps the value seen")
        return self._speller.spell(call)

    def _open(self, call: Call) -> Any:
        """Traces the body of one of PyTorch's Python functions, which would hand itself back."""
        function = call.function
        scope = function.__globals__ | dict.fromkeys(_OVERRIDE_TESTS, lambda *_: False)
        body = types.FunctionType(
            function.__code__, scope, None, function.__defaults__, function.__closure__
        )
        body.__kwdefaults__ = function.__kwdefaults__
        self._opened.append(function)
        try:
            with self._listening(True), self:
                return body(*call.args, **call.kwargs)
        finally:
            self._opened.pop()

    def _run_aten(self, outer: Call, place: Place, call: Call) -> Any:
        with self.guard.own_work():
            if not expect_aten(call) or self.writer.place() is None:
                statement = None
            elif call.name == "lift_fresh":
                statement = self.writer.literal(call.args[0])
            else:
                statement = self._speller.spell(call) or plain_statement(call)
                if outer.name in ("__getitem__", "__setitem__") and call.name in (
                    "slice",
                    "select",
                ):
                    statement.args[2:] = numbers.as_in_index(statement.args[2:], outer.args[1])
        return call() if statement is None else self._run(call, statement, place)

    def _run(self, call: Call, statement: Statement, place: Place) -> Any:
        with self.guard.own_work():
            operands = self.writer.begin(statement, place)
        result = call()
        with self.guard.own_work():
            if statement.op == "item" and numbers.can_follow(result):
                result = (
                    result if numbers.could_tell(stack.caller().f_code) else self.follow(result)
                )
            self.writer.end(statement, operands, result)
        return result

    def _on_arithmetic(self, name: str, operands: list[Any], result: Number) -> Any:
        if not self._is_listening:
            return result
        with self.guard.own_work():
            return self.writer.add_number(Statement(f"py.{name}", operands), self.follow(result))

    def _on_request(self, name: str) -> None:
        if self.is_paused:
            return
        with self.guard.own_work():
            if name == "graph_break":
                self.writer.add(Statement("py.graph_break"))
            elif name.endswith("_compiling"):
                self.guard.depart(
                    "the function asks whether it is compiled, and gets eager's answer"
                )
            else:
                self.guard.depart(f"the program goes without {name}")

    @contextlib.contextmanager
    def _listening(self, value: bool) -> Iterator[None]:
        before, self._is_listening = self._is_listening, value
        try:
            yield
        finally:
            self._is_listening = before


class _Descent(TorchDispatchMode):  # type: ignore[misc]
    """Follows a call that is no one statement down to the ATen operators that it runs."""

    def __init__(self, run: Callable[[Call], Any]) -> None:
        super().__init__()
        self._run = run

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise the first use imports Dynamo, which takes seconds."""
        return False

    def __torch_dispatch__(
        self, function: Any, _types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        return self._run(Call(function, tuple(args), kwargs or {}))


@contextlib.contextmanager
def _unnoticed() -> Iterator[None]:
    """The attention layers leave their fast paths if this says that anyone is watching."""
    asks = torch.overrides.has_torch_function
    torch.overrides.has_torch_function = lambda _: False
    try:
        yield
    finally:
        torch.overrides.has_torch_function = asks
