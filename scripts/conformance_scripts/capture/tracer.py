"""Records the statements of one call of a compiled function, while it runs eagerly."""

import dis
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from conformance_scripts.capture.code import (
    Names,
    Statement,
    Trace,
    UncapturableError,
    Variable,
    encode,
    leaves_of,
    map_leaves,
    tensors_in,
)
from conformance_scripts.capture.spelling import Call, Speller, plain_statement

_AUTOGRAD_CONTROL = {"backward", "grad", "register_hook", "retain_grad", "requires_grad_"}
_READS_DATA = {
    *("__bool__", "__int__", "__float__", "__complex__", "__index__", "__array__", "__contains__"),
    *("tolist", "numpy", "equal", "allclose", "is_nonzero"),
}
_OVERRIDE_TESTS = [f"has_torch_function{kind}" for kind in ("", "_unary", "_variadic")]
_OPERATOR_OPCODES = ("BINARY_", "INPLACE_", "UNARY_", "COMPARE_")

# Arithmetic on one of these gives a plain number, but passing it on keeps its identity.
_TRACKED = {kind: type(kind.__name__, (kind,), {}) for kind in (int, float, complex)}


class Tracer(TorchFunctionMode):  # type: ignore[misc]
    """`capture` names a tensor from outside the call. `refuse` hears of what ends the tracing."""

    def __init__(
        self,
        speller: Speller,
        names: Names,
        capture: Callable[[torch.Tensor], str],
        note: Callable[[str], None],
        refuse: Callable[[str], None],
    ) -> None:
        super().__init__()
        self.trace = Trace()
        # Whether the last statement raised.
        self.raised = False
        self._speller = speller
        self._names = names
        self._capture = capture
        self._note = note
        self._refuse = refuse
        self._refused = False
        self._grad_enabled = torch.is_grad_enabled()
        # The objects are kept, so that no id is used twice.
        self._variables: dict[int, tuple[object, Variable]] = {}
        self._computed: set[int] = set()
        self._result_count = 0
        self._opened: list[Any] = []
        self._histories: dict[str, tuple[torch.Tensor, int]] = {}

    def add_tensor(self, name: str, tensor: torch.Tensor, argument: str) -> None:
        self.trace.arguments[name] = argument
        if not tensor.is_leaf:
            self._histories[name] = (tensor, tensor._version)
        earlier = self._variables.get(id(tensor), (None, Variable(())))[1]
        self._variables[id(tensor)] = (tensor, Variable((*earlier.names, name)))

    def add_number(self, name: str, number: Any) -> Any:
        """Returns what the function is to be passed in the number's place."""
        if type(number) not in _TRACKED:
            return number
        self.trace.arguments[name] = number
        return self._define(_TRACKED[type(number)](number), name)

    def variable(self, value: Any) -> Variable | None:
        if id(value) in self._computed and isinstance(
            getattr(value, "grad_fn", None), torch.autograd.function.BackwardCFunction
        ):
            raise UncapturableError("a program cannot hold a custom autograd.Function")
        if id(value) not in self._variables and isinstance(value, torch.Tensor):
            self._define(value, self._capture(value))
        return self._variables.get(id(value), (None, None))[1]

    def __torch_function__(
        self, function: Any, _types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        call = Call(function, tuple(args), kwargs or {}, _caller_has_operator())
        if self._refused:
            return call()
        try:
            self._check(call)
            statement = self._speller.spell(call)
        except UncapturableError as error:
            return self._give_up(call, str(error))
        if statement is not None:
            return self._run(call, statement)
        if inspect.isfunction(function) and function not in self._opened:
            return self._open(call)
        with _Descent(self._run_aten):
            return call()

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
            with self:
                return body(*call.args, **call.kwargs)
        finally:
            self._opened.pop()

    def copy_written_arguments(self) -> None:
        """An argument with a history becomes a leaf, and a leaf cannot be written to."""
        for name, (tensor, version) in self._histories.items():
            if tensor._version != version:
                self.trace.work_on_copy(name, self._names.local(f"{name}_copy"))
                self._note(f"{name} has a history and is written to, so the program copies it")

    def _check(self, call: Call) -> None:
        if call.name in _AUTOGRAD_CONTROL or call.kwargs.get("requires_grad"):
            raise UncapturableError(f"a program's function cannot use autograd's {call.name}")
        if getattr(call.function, "__name__", "") == "__set__":
            raise UncapturableError("a program cannot set an attribute of a tensor")
        if type(call.function).__module__.startswith("torch._higher_order_ops"):
            raise UncapturableError(f"a program cannot hold the higher-order operator {call.name}")
        if call.name in _READS_DATA:
            self._note("a tensor's data reaches Python, and the program keeps the value seen here")

    def _run_aten(self, call: Call) -> Any:
        if self._refused:
            return call()
        if not str(call.function).startswith("aten."):
            if str(call.function).startswith(("profiler.", "prim.")):
                return call()
            return self._give_up(call, f"a program cannot hold the operator {call.function}")
        if call.name == "lift_fresh":
            # The constant is copied, as the function may go on to write to it.
            return self._run(call, Statement("clone", [call.args[0].clone()], {}, "method"))
        if not any("Tensor" in str(item.type) for item in call.function._schema.returns) and not (
            call.function._schema.is_mutable or call.name.startswith("_assert")
        ):
            return call()
        return self._run(call, self._speller.spell(call) or plain_statement(call))

    def _run(self, call: Call, statement: Statement) -> Any:
        operands = tensors_in([statement.args, statement.kwargs])
        try:
            statement.args = map_leaves(statement.args, self._operand)
            statement.kwargs = map_leaves(statement.kwargs, self._operand)
        except UncapturableError as error:
            return self._give_up(call, str(error))
        # The script has caught the last statement's error, and goes on without it.
        if self.raised:
            self.trace.body.pop()
        self.trace.body.append(statement)
        self.raised = True
        result = call()
        self.raised = False
        if statement.op == "item" and type(result) in _TRACKED:
            result = _TRACKED[type(result)](result)
        values = leaves_of(result) if result is not None else []
        writes = statement.op.endswith("_") or "_." in statement.op or "out" in statement.kwargs
        if not (writes and all(any(value is item for item in operands) for value in values)):
            statement.results = [self._result(value) for value in values]
        return result

    def _operand(self, value: Any) -> Any:
        variable = self.variable(value)
        if variable is None:
            encode(value)
            return value
        if torch.is_grad_enabled() == self._grad_enabled or not getattr(value, "requires_grad", 0):
            return variable
        if not self._grad_enabled:
            raise UncapturableError("a program's function cannot enable gradients")
        detached = Statement("detach", [variable], {}, "method", [self._result(None)])
        self.trace.body.append(detached)
        return Variable(tuple(detached.results))

    def _result(self, value: Any) -> str:
        self._result_count += 1
        name = self._names.local(f"t{self._result_count}", "result")
        if isinstance(value, (torch.Tensor, *_TRACKED.values())):
            self._computed.add(id(self._define(value, name)))
        return name

    def _define(self, value: Any, name: str) -> Any:
        self._variables[id(value)] = (value, Variable((name,)))
        return value

    def _give_up(self, call: Call, cause: str) -> Any:
        self._refused = True
        self._refuse(cause)
        return call()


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


def _caller_has_operator() -> bool:
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") in ("torch._tensor", "torch.overrides"):
        frame = frame.f_back
    return dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith(_OPERATOR_OPCODES)
