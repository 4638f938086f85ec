"""Runs a program's steps and records what each did."""

import itertools
import linecache
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch

from conformance_worker import caller, cuda
from conformance_worker.protocol import Json
from conformance_worker.tensors import Allocations, Memory, as_tensor, describe

Function = Callable[..., Any]

SOURCE_FILE = "program.py"

_loads = itertools.count()


@dataclass
class StepRecord:
    observations: list[Json] = field(default_factory=list)
    error: Exception | None = None
    # Whether the program says that this step raises.
    marked: bool = False
    # For a call that drew random numbers: the number that comes next.
    next_draw: int | None = None
    spoils_device: bool = False

    @property
    def failed(self) -> bool:
        return self.error is not None and not self.marked


def execute(program: Json, source: str, wrap: Callable[[Function], Function]) -> list[StepRecord]:
    """One record per step, until one fails or spoils the GPU. `wrap` is applied to functions."""
    records: list[StepRecord] = []
    with torch.enable_grad():
        run = _Run(program, source, wrap)
        for position, step in enumerate(program["steps"]):
            record = StepRecord(marked=step.get("raises", False))
            records.append(record)
            try:
                first_draw = _seed(position)
                record.observations = run.perform(step)
                cuda.wait()
                if "call" in step and (draw := _draw()) != first_draw:
                    record.next_draw = draw
            except Exception as error:
                record.error = error
                record.spoils_device = cuda.is_spoilt()
            if record.failed or record.spoils_device:
                break
    return records


def _draw(generator: torch.Generator | None = None) -> int:
    return int(torch.empty((), dtype=torch.int64, device="cpu").random_(generator=generator))


def _seed(seed: int) -> int:
    """Seeds PyTorch's generator for the CPU, and gives the number that it will draw first."""
    torch.default_generator.manual_seed(seed)
    return _draw(torch.Generator("cpu").manual_seed(seed))


def _load_module(program: Json, source: str) -> types.ModuleType:
    # Dynamo looks up both the module and the text of the functions that it traces.
    # It remembers a module by its name, so an earlier run's globals must not go by this one's.
    number = next(_loads)
    sys.modules.pop(f"program{number - 1}", None)
    module = sys.modules[f"program{number}"] = types.ModuleType(f"program{number}")
    linecache.cache[SOURCE_FILE] = (len(source), None, source.splitlines(True), SOURCE_FILE)
    exec(compile(caller.without_callers_modes(program, source), SOURCE_FILE, "exec"), vars(module))
    return module


def _input_names(program: Json) -> list[str]:
    """The tensors that compiled code can reach, as arguments or state, in the program's order."""
    reached = [state["initial"] for state in program.get("state", [])]
    for step in program["steps"]:
        reached += [*step.get("args", []), step.get("value")]
    return [tensor["name"] for tensor in program.get("tensors", []) if tensor["name"] in reached]


def _observation(role: str, name: str, tensor: torch.Tensor) -> Json:
    return {"role": role, "name": name, **describe(tensor)}


class _Run:
    """The state of one run through a program, on its own copy of the data and the code."""

    def __init__(self, program: Json, source: str, wrap: Callable[[Function], Function]) -> None:
        self._memory = Memory(program)
        self._module = _load_module(program, source)
        self._inputs = _input_names(program)
        self._leaves = [t["name"] for t in program.get("tensors", []) if t.get("requires_grad")]
        self._outputs: dict[str, list[torch.Tensor]] = {}
        self._allocations = Allocations()

        self._kinds = {state["name"]: state["kind"] for state in program.get("state", [])}
        members = []
        for state in program.get("state", []):
            value = self._memory.value(state["initial"])
            if state["kind"] == "global":
                setattr(self._module, state["name"], value)
            else:
                members.append(value)
        self._owner = self._module.Model(*members) if members else self._module

        functions = program["functions"]
        self._restarts = caller.does(program, caller.RESTART_BETWEEN_CALLS)
        caller.mark_tensors(program, self._memory.tensors)
        self._functions = {
            f["name"]: caller.in_callers_modes(
                program, f, caller.wrapped(program, getattr(self._owner, f["name"]), wrap)
            )
            for f in functions
        }
        self._output_counts = {f["name"]: len(f["returns"]) for f in functions}

    def perform(self, step: Json) -> list[Json]:
        if "call" in step:
            return self._call(step["name"], step["call"], step["args"])
        if "backward" in step:
            return self._backward(step["backward"], step["cotangents"])
        if "mutate" in step:
            with torch.no_grad():
                self._memory.tensors[step["mutate"]].copy_(self._memory.tensors[step["source"]])
        elif "set_state" in step:
            self._set_state(step["set_state"], self._memory.value(step["value"]))
        else:
            torch.set_grad_enabled(step["set_grad_mode"])
        return []

    def _call(self, name: str, function: str, arguments: list[Any]) -> list[Json]:
        if self._restarts and self._outputs:
            torch._dynamo.reset()
        returned = self._functions[function](*map(self._memory.value, arguments))
        values = [returned] if self._output_counts[function] == 1 else returned or []
        outputs = self._outputs[name] = [as_tensor(value) for value in values]
        observations = []
        has_places = not cuda.recycles_outputs()
        for position, (value, output) in enumerate(zip(values, outputs, strict=True)):
            observations.append(_observation("output", str(position), output))
            if value is output:
                observations[-1] |= self._allocations.place_of(output) if has_places else {}
                observations[-1]["requires_grad"] = output.requires_grad
            if storage := self._memory.storage_of(output):
                observations[-1]["aliases"] = storage
        tensors = self._memory.tensors
        return observations + [_observation("input", name, tensors[name]) for name in self._inputs]

    def _backward(self, call: str, cotangents: list[str | None]) -> list[Json]:
        tensors = self._memory.tensors
        pairs = [
            (output, tensors[cotangent])
            for output, cotangent in zip(self._outputs[call], cotangents, strict=True)
            if cotangent is not None and output.requires_grad
        ]
        if not pairs or not self._leaves:
            return []
        outputs, weights = zip(*pairs, strict=True)
        leaves = [tensors[name] for name in self._leaves]
        gradients = torch.autograd.grad(outputs, leaves, weights, allow_unused=True)
        return [
            _observation("gradient", name, gradient)
            for name, gradient in zip(self._leaves, gradients, strict=True)
            if gradient is not None
        ]

    def _set_state(self, name: str, value: object) -> None:
        if self._kinds[name] == "buffer":
            # Assignment would turn the buffer into a parameter if the value is one.
            self._owner.register_buffer(name, value)
        elif self._kinds[name] == "submodule":
            setattr(self._owner, name, self._owner.Layer(value))
        else:
            holders = {"global": self._module, "class_attribute": type(self._owner)}
            setattr(holders.get(self._kinds[name], self._owner), name, value)
