"""Records a custom operator or an `autograd.Function` as a forward helper and a backward one."""

import inspect
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch

from conformance_scripts.capture.code import Statement, Variable, leaves_of, tensors_in

if TYPE_CHECKING:
    from conformance_scripts.capture.tracer import Tracer

Function = Callable[..., Any]


class _Context:
    """What the script's forward and backward get for `ctx`. Its tensors keep their identity."""

    def __init__(self, args: tuple[Any, ...], refuse: Callable[[str], None]) -> None:
        self.needs_input_grad = tuple(getattr(arg, "requires_grad", False) for arg in args)
        self.saved_tensors: tuple[Any, ...] = ()
        self._refuse = refuse

    def save_for_backward(self, *tensors: Any) -> None:
        self.saved_tensors = tensors

    def save_for_forward(self, *tensors: Any) -> None:
        """A program has no forward mode."""

    def set_materialize_grads(self, value: bool) -> None:
        """A program's backward always gets zeros."""

    def mark_non_differentiable(self, *tensors: torch.Tensor) -> None:
        if any(tensor.is_floating_point() or tensor.is_complex() for tensor in tensors):
            self._refuse("a program cannot mark a result as not differentiable")

    def mark_dirty(self, *tensors: torch.Tensor) -> None:
        self._refuse("a program's autograd.Function cannot write to its argument")


class _Extension:
    def __init__(self, tracer: "Tracer", args: tuple[Any, ...]) -> None:
        self._tracer = tracer
        self._args = args
        self._passed = [arg for arg in args if isinstance(arg, torch.Tensor)]
        with tracer.paused():
            self.context = _Context(args, tracer.guard.refuse)
        self.is_differentiated = torch.is_grad_enabled() and any(self.context.needs_input_grad)
        self.returned: Any = None
        # What the backward reads of the forward's own tensors. They become further results.
        self._saved: list[torch.Tensor] = []
        self._helpers: list[Variable | None] = [None, None]

    def trace_forward(self, forward: Callable[[], Any]) -> None:
        def run() -> list[Any]:
            outer = {*map(id, self._tracer.writer.tensors())}
            self.returned = forward()
            outer.update(map(id, self._results()))
            held = {id(tensor): tensor for tensor in tensors_in(vars(self.context))}
            self._saved = [held[key] for key in held if key not in outer]
            return self._results()

        self._helpers[0] = _name_of(self._tracer.helper(self._passed, run))

    def trace_backward(self, backward: Function) -> bool:
        """Returns whether a program can hold it."""
        results = self._results()
        passes_containers = len(tensors_in(self._args)) > len(self._passed)
        if passes_containers or len(tensors_in(results)) < len(results):
            return False
        with self._tracer.paused():
            gradients = [torch.ones_like(result) for result in results]

        def run() -> list[Any]:
            given = backward(self.context, *gradients[: len(results) - len(self._saved)])
            pairs = zip(self._args, given if isinstance(given, tuple) else (given,), strict=False)
            return [gradient for arg, gradient in pairs if isinstance(arg, torch.Tensor)]

        definition = self._tracer.helper([*results, *gradients], run)
        self._helpers[1] = _name_of(definition)
        return not any(
            item.writes or item.op.startswith("py.") for item in definition.blocks[0][:-1]
        )

    def finish(self, op: str, returned: Any, spelling: str = "function") -> Any:
        """`returned` is what the script gets."""
        self.returned = returned
        statement = Statement(op, [*self._helpers, *self._passed], spelling=spelling)
        with self._tracer.paused():
            for tensor in tensors_in(returned):
                if isinstance(tensor.grad_fn, torch.autograd.function.BackwardCFunction):
                    tensor.grad_fn.is_captured = True
            with self._tracer.guard.own_work():
                self._tracer.writer.add_construct(statement, self._results())
        self._tracer.guard.departs = True
        return returned

    def _results(self) -> list[Any]:
        return [*(leaves_of(self.returned) if self.returned is not None else []), *self._saved]


def _name_of(definition: Statement) -> Variable:
    return Variable((definition.results[0],))


def definition_of(function: Any) -> Any:
    """What `torch.library.custom_op` made for the operator, or None."""
    name = getattr(getattr(function, "overloadpacket", function), "_qualified_op_name", "")
    return getattr(sys.modules.get("torch._library.custom_ops"), "OPDEFS", {}).get(name)


def custom_operator(tracer: "Tracer", definition: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    bound = inspect.signature(definition._init_fn).bind(*args, **kwargs)
    bound.apply_defaults()
    extension = _Extension(tracer, bound.args)

    def forward() -> Any:
        output = definition._init_fn(*bound.args, **bound.kwargs)
        if extension.is_differentiated and (setup := definition._setup_context_fn):
            keywords = {"keyword_only_inputs": bound.kwargs} if bound.kwargs else {}
            setup(ctx=extension.context, inputs=bound.args, output=output, **keywords)
        return output

    extension.trace_forward(forward)
    if not extension.is_differentiated:
        return extension.finish("py.custom_op", extension.returned)
    if not (definition._backward_fn and extension.trace_backward(definition._backward_fn)):
        tracer.guard.refuse(f"a program cannot hold the backward of {definition._qualname}")
    with tracer.paused():
        returned = definition(*args, **kwargs)
    return extension.finish("py.custom_op", returned)


def autograd_function(tracer: "Tracer", real: Function, owner: Any, *args: Any) -> Any:
    """One that a program cannot hold, or that gives no gradient, leaves only its forward."""
    extension = _Extension(tracer, args)
    if not extension.is_differentiated:
        return real(owner, *args)
    is_separate = "setup_context" in vars(owner)

    def forward() -> Any:
        if not is_separate:
            return owner.forward(extension.context, *args)
        output = owner.forward(*args)
        owner.setup_context(extension.context, args, output)
        return output

    length = len(tracer.writer.trace.body)
    extension.trace_forward(forward)
    if not extension.trace_backward(owner.backward):
        del tracer.writer.trace.body[length:]
        return real(owner, *args)
    with tracer.paused():
        returned = real(owner, *args)
    spelling = "method" if is_separate else "function"
    return extension.finish("py.autograd_function", returned, spelling)
