"""Builds a program from the calls and backward passes that a script makes."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from conformance_worker.protocol import Json
from torch.utils._pytree import tree_map

from conformance_scripts.capture import surroundings
from conformance_scripts.capture.code import (
    Function,
    Names,
    Number,
    Statement,
    Trace,
    Variable,
    encode,
    leaves_of,
)
from conformance_scripts.capture.memory import Memory
from conformance_scripts.capture.options import compile_options
from conformance_scripts.capture.spelling import Speller
from conformance_scripts.capture.tracer import Tracer

MAX_CALLS = 256
# Past this many calls, a program takes more only while it is small and quick to compile.
_USUAL_CALLS = 32
_FEW_VARIANTS = 4
_SMALL_BYTES = 4 << 20


@dataclass(eq=False)
class Compiled:
    """What the script handed to torch.compile."""

    function: Any
    keywords: dict[str, Any]
    variants: list[Function] = field(default_factory=list)


@dataclass
class _Call:
    step: Json
    trace: Trace
    cotangents: dict[int, torch.Tensor] = field(default_factory=dict)
    differentiated: bool = False


class Recorder:
    """Its methods raise UncapturableError. Inside the script's own code they call `refuse`."""

    def __init__(
        self, catalogue: Json, note: Callable[[str], None], refuse: Callable[[str], None]
    ) -> None:
        self.calls: list[_Call] = []
        self._note = note
        self._refuse = refuse
        self._speller = Speller(catalogue)
        self._names = Names()
        self._memory = Memory(self._names)
        self._functions: list[Function] = []
        self._state: dict[tuple[Compiled, str], Json] = {}
        self._bindings: dict[str, str] = {}
        self._steps: list[Json] = []
        # Each function that was called, with what a compiler would specialise it on.
        self._variants: set[str] = set()
        self._options: Json = {}
        self._grad_enabled = True

    def is_full(self) -> bool:
        is_small = self._memory.size < _SMALL_BYTES and len(self._variants) <= _FEW_VARIANTS
        return len(self.calls) >= (MAX_CALLS if is_small else _USUAL_CALLS)

    def begin_call(self, compiled: Compiled, args: list[Any], kwargs: dict[str, Any]) -> Tracer:
        """Replaces the numbers among the arguments by ones that the tracer can follow."""
        self._steps += self._memory.writes()
        self._take_options(compiled)
        if torch.is_grad_enabled() != self._grad_enabled:
            self._grad_enabled = torch.is_grad_enabled()
            self._steps.append({"set_grad_mode": self._grad_enabled})
        known = surroundings.state_names(compiled.function, [*args, *kwargs.values()])
        unknown = ((f"constant{count}", "global") for count in itertools.count(1))

        def capture(tensor: torch.Tensor) -> str:
            return self._bind_state(compiled, tensor, *(known.get(id(tensor)) or next(unknown)))

        tracer = Tracer(self._speller, self._names, capture, self._note, self._refuse)

        def take(stem: str, value: Any) -> Any:
            for path, tensor in surroundings.named_tensors(stem, value):
                tracer.add_tensor(
                    self._names.local(path), tensor, self._memory.name_of(tensor, path)
                )
            return tracer.add_number(self._names.local(stem), value)

        args[:] = map(take, surroundings.argument_names(compiled.function, len(args)), args)
        kwargs.update({name: take(name, value) for name, value in sorted(kwargs.items())})
        return tracer

    def end_call(self, compiled: Compiled, tracer: Tracer, result: Any, raised: bool) -> Any:
        """Returns what the script is to get: the result, with hooks that hear of a backward."""
        trace = tracer.trace
        if tracer.raised and not raised:
            trace.body.pop()
        outputs = [tensor for _, tensor in surroundings.named_tensors("", result)]
        outputs += [leaf for leaf in leaves_of(result) if isinstance(leaf, int | float | complex)]
        outputs = [output for output in outputs if tracer.variable(output)]
        trace.returns = [variable for output in outputs if (variable := tracer.variable(output))]
        tracer.copy_written_arguments()
        if raised:
            # Otherwise a compiler may drop the failing statement as dead code.
            self._return_last_result(trace)
        step = {"call": self._function_for(compiled, trace).name, "name": self._names.outer("out")}
        self._steps.append(step | {"raises": raised})
        self.calls.append(_Call(self._steps[-1], trace))
        self._variants.add(repr([step["call"], *map(self._specialised, trace.arguments.values())]))
        self._memory.settle()
        return self._hook(self.calls[-1], result, outputs)

    def begin_backward(self) -> None:
        self._steps += self._memory.writes()

    def end_backward(self, raised: bool) -> None:
        for call in reversed(self.calls):
            cotangents, call.cotangents = call.cotangents, {}
            if cotangents and call.differentiated:
                self._note("only the first backward through a call is captured")
            elif cotangents:
                call.differentiated = True
                names = {i: self._memory.name_of(value, "grad") for i, value in cotangents.items()}
                listed = [names.get(index) for index in range(len(call.trace.returns))]
                step = {"backward": call.step["name"], "cotangents": listed, "raises": raised}
                self._steps.append(step)

    def program(self) -> Json:
        functions = [function.finish(self._names) for function in self._functions]
        for call in self.calls:
            values = call.trace.arguments.values()
            call.step["args"] = [v if isinstance(v, str) else encode(v) for v in values]
        steps = list(self._steps)
        while "raises" not in steps[-1]:
            steps.pop()
        return {
            "format": "conformance-case",
            "version": 1,
            "storages": self._memory.storages,
            "tensors": self._memory.tensors,
            "state": list(self._state.values()),
            "functions": functions,
            "steps": steps,
            "options": self._options,
        }

    def _specialised(self, argument: str | Number) -> object:
        if not isinstance(argument, str):
            return argument if self._options.get("dynamic") is False else type(argument)
        return next(spec["sizes"] for spec in self._memory.tensors if spec["name"] == argument)

    def _take_options(self, compiled: Compiled) -> None:
        options = compile_options(compiled.keywords)
        if self.calls and options != self._options:
            self._note("a program has one set of compile options, so these join the earlier ones")
        switches = self._options.get("switches", {}) | options["switches"]
        self._options |= options | {"switches": switches}

    def _bind_state(self, compiled: Compiled, tensor: torch.Tensor, stem: str, kind: str) -> str:
        key = (compiled, stem)
        name = self._state[key]["name"] if key in self._state else self._names.state(stem)
        value = self._memory.name_of(tensor, f"{name}_value")
        if key not in self._state:
            kind = "parameter" if isinstance(tensor, torch.nn.Parameter) else kind
            self._state[key] = {"name": name, "kind": kind, "initial": value}
        elif self._bindings[name] != value:
            self._steps.append({"set_state": name, "value": value})
        self._bindings[name] = value
        return str(name)

    def _return_last_result(self, trace: Trace) -> None:
        last: Statement = trace.body[-1]
        if not (last.op.endswith("_") or "_." in last.op):
            last.results = [self._names.local("result", "result")]
            trace.returns = [Variable(tuple(last.results))]

    def _function_for(self, compiled: Compiled, trace: Trace) -> Function:
        for function in compiled.variants:
            if function.adopt(trace):
                return function
        if compiled.variants:
            self._note("this call runs other operators than an earlier one, so it gets a function")
        stem = getattr(compiled.function, "__name__", "")
        stem = stem if stem.isidentifier() and stem not in ("forward", "_call_impl") else "fn"
        compiled.variants.append(Function(self._names.outer(stem), trace))
        self._functions.append(compiled.variants[-1])
        return compiled.variants[-1]

    def _hook(self, call: _Call, result: Any, outputs: list[Any]) -> Any:
        operands = leaves_of([[item.args, item.kwargs] for item in call.trace.body])
        used = {operand for operand in operands if isinstance(operand, Variable)}
        aliases: dict[int, torch.Tensor] = {}
        for index, output in enumerate(outputs):
            if not getattr(output, "requires_grad", False) or id(output) in aliases:
                continue
            # An output's own hook would also hear what flows back from inside the function.
            shared = output.is_leaf or call.trace.returns[index] in used
            alias = output.view_as(output) if shared and self._grad_enabled else output
            alias.register_hook(functools.partial(_keep_cotangent, call, index))
            aliases[id(output)] = alias
        if all(id(alias) == key for key, alias in aliases.items()):
            return result
        return tree_map(lambda leaf: aliases.get(id(leaf), leaf), result)


def _keep_cotangent(call: _Call, index: int, gradient: torch.Tensor | None) -> None:
    if gradient is None:
        return
    # The strides are kept where they can be: the cotangent of a sum is an expanded number.
    expanded = 0 in gradient.stride() and gradient.numel() > 1
    call.cotangents[index] = gradient.detach() if expanded else gradient.detach().clone()
