"""Builds a program from the calls and backward passes that a script makes."""

import itertools
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import torch
from conformance_worker import caller
from conformance_worker.protocol import Json

from conformance_scripts.capture import cotangents, numbers
from conformance_scripts.capture.code import Modes, Number, Trace, encode, leaves_of
from conformance_scripts.capture.context import Context
from conformance_scripts.capture.function import Function
from conformance_scripts.capture.limits import Guard, expect_no_transform
from conformance_scripts.capture.memory import Memory
from conformance_scripts.capture.names import Names
from conformance_scripts.capture.options import compile_options, marks_of
from conformance_scripts.capture.spelling import Speller
from conformance_scripts.capture.surroundings import (
    Surroundings,
    argument_names,
    code_of,
    named_tensors,
)
from conformance_scripts.capture.tracer import Tracer
from conformance_scripts.capture.writer import Writer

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
    """Its methods are the `guard`'s own work."""

    def __init__(self, catalogue: Json, guard: Guard) -> None:
        self.calls: list[_Call] = []
        self._guard = guard
        self._note = guard.note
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
        # The switches for what the script does around its calls.
        self._around: dict[str, str] = {}
        self._grad_enabled = True

    def is_full(self) -> bool:
        is_small = self._memory.size < _SMALL_BYTES and len(self._variants) <= _FEW_VARIANTS
        return len(self.calls) >= (MAX_CALLS if is_small else _USUAL_CALLS)

    def begin_call(
        self, compiled: Compiled, args: list[Any], kwargs: dict[str, Any], frame: FrameType
    ) -> Tracer:
        """Replaces the numbers among the arguments by ones that the tracer can follow."""
        expect_no_transform()
        function = compiled.function
        if isinstance(module := getattr(code_of(function), "__self__", None), torch.nn.Module):
            self._memory.expect_room(module.parameters())
        self._steps += self._memory.writes()
        self._take_options(compiled)
        if torch.is_grad_enabled() != self._grad_enabled:
            self._grad_enabled = torch.is_grad_enabled()
            self._steps.append({"set_grad_mode": self._grad_enabled})

        names = argument_names(function, len(args))
        reach = Surroundings(function, dict(zip(names, args, strict=True)) | kwargs)
        writer = self._writer(compiled, reach, frame)
        tracer = Tracer(
            writer, self._speller, self._guard, self._options.get("dynamic") is not False
        )
        code = getattr(code_of(function), "__code__", None)

        def take(stem: str, value: Any) -> Any:
            for path, tensor in named_tensors(stem, value):
                writer.add_parameter(self._names.local(path), tensor, self._name_of(tensor, path))
            if numbers.can_follow(value) and not (code and numbers.could_tell(code)):
                value = tracer.follow(value)
                writer.add_parameter(self._names.local(stem), value, numbers.plain(value))
            return value

        args[:] = map(take, names, args)
        kwargs.update({name: take(name, value) for name, value in sorted(kwargs.items())})
        return tracer

    def end_call(
        self, compiled: Compiled, writer: Writer, result: Any, arguments: Any, raised: bool
    ) -> Any:
        """Returns what the script is to get: the result, with hooks that hear of a backward."""
        outputs = [tensor for _, tensor in named_tensors("", result)]
        outputs += [leaf for leaf in leaves_of(result) if writer.is_followed(leaf)]
        # What the call leaves in an object, such as a cache, is a result too.
        held = Surroundings(compiled.function, {"result": result, "arguments": arguments}).tensors
        stored = [held[key].tensor for key in held if key not in map(id, outputs)]
        trace = writer.finish([*outputs, *filter(writer.has_made, stored)], raised)
        step = {"call": self._function_for(compiled, trace).name, "name": self._names.outer("out")}
        self._steps.append(step | {"raises": raised})
        self.calls.append(_Call(self._steps[-1], trace))
        self._variants.add(repr([step["call"], *map(self._specialised, trace.arguments.values())]))
        self._memory.settle()
        result = cotangents.listen(trace, result, outputs, self.calls[-1].cotangents)
        return numbers.plain_within(result)

    def begin_backward(self) -> None:
        self._steps += self._memory.writes()

    def end_backward(self, raised: bool) -> None:
        for call in reversed(self.calls):
            heard = dict(call.cotangents)
            call.cotangents.clear()
            if heard and call.differentiated:
                self._note("only the first backward through a call is captured")
            elif heard:
                call.differentiated = True
                names = {i: self._memory.name_of(value, "grad") for i, value in heard.items()}
                listed = [names.get(index) for index in range(len(call.trace.returns))]
                step = {"backward": call.step["name"], "cotangents": listed, "raises": raised}
                self._steps.append(step)

    def finish(self) -> Json:
        """The program, and the origins of its operators."""
        is_marked = any(name.startswith(caller.MARK_DYNAMIC) for name in self._around)
        is_dynamic = is_marked or bool(self._options.get("dynamic"))
        finished = [function.finish(self._names, is_dynamic) for function in self._functions]
        for call in self.calls:
            values = call.trace.arguments.values()
            call.step["args"] = [v if isinstance(v, str) else encode(v) for v in values]
        steps = list(self._steps)
        while "raises" not in steps[-1]:
            steps.pop()
        program = {
            "format": "conformance-case",
            "version": 1,
            "storages": self._memory.storages(),
            "tensors": self._memory.tensors,
            "state": list(self._state.values()),
            "functions": [function for function, _ in finished],
            "steps": steps,
            "options": self._options | {"switches": self._options["switches"] | self._around},
        }
        return {"program": program, "origins": [row for _, rows in finished for row in rows]}

    def _writer(self, compiled: Compiled, reach: Surroundings, frame: FrameType) -> Writer:
        constants = (f"constant{count}" for count in itertools.count(1))

        def bind(tensor: torch.Tensor, is_literal: bool) -> str:
            if held := reach.tensors.get(id(tensor)):
                return self._bind_state(compiled, tensor, held.name, held.kind)
            if not is_literal:
                self._note("a tensor whose source is not seen becomes a constant of the program")
            return self._bind_state(compiled, tensor, next(constants), "global")

        context = Context(frame, reach.layers, self._guard)
        if context.caller_modes != Modes():
            self._around[caller.MODES_AROUND_CALLS] = "true"
        return Writer(context, bind, self._guard)

    def _name_of(self, tensor: torch.Tensor, stem: str) -> str:
        name = self._memory.name_of(tensor, stem)
        self._around |= marks_of(tensor, name, self._note)
        return name

    def _specialised(self, argument: str | Number) -> object:
        if not isinstance(argument, str):
            return argument if self._options.get("dynamic") is False else type(argument)
        return next(spec["sizes"] for spec in self._memory.tensors if spec["name"] == argument)

    def _take_options(self, compiled: Compiled) -> None:
        options = compile_options(compiled.keywords, self._note)
        if self.calls and options != self._options:
            self._note("a program has one set of compile options, so these join the earlier ones")
        switches = self._options.get("switches", {}) | options["switches"]
        self._options |= options | {"switches": switches}

    def _bind_state(self, compiled: Compiled, tensor: torch.Tensor, stem: str, kind: str) -> str:
        key = (compiled, stem)
        name = self._state[key]["name"] if key in self._state else self._names.state(stem)
        value = self._name_of(tensor, f"{name}_value")
        if key not in self._state:
            kind = "parameter" if isinstance(tensor, torch.nn.Parameter) else kind
            self._state[key] = {"name": name, "kind": kind, "initial": value}
        elif self._bindings[name] != value:
            self._steps.append({"set_state": name, "value": value})
        self._bindings[name] = value
        return str(name)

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
