"""Runs the script on a torch.compile back end."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import torch
import torch._dynamo
from conformance_worker import switches, triton_sim
from conformance_worker.failures import declared_limitation, describe_failure
from conformance_worker.protocol import Json
from conformance_worker.toolchain import asks_for_stock
from conformance_worker.toolchain.kernels import toolchain
from conformance_worker.torch_compile import find_backend
from conformance_worker.triton_sim.verdicts import refusal_of_step
from conformance_worker.vendor import Vendor, adopt
from torch._dynamo.utils import counters

from conformance_scripts.channel import Channel
from conformance_scripts.comparison.observer import Observer
from conformance_scripts.comparison.reach import Values
from conformance_scripts.comparison.record import GradientKey, Record, Step, generator_states
from conformance_scripts.comparison.tensors import untransformed
from conformance_scripts.script import Script

EAGER_DRAWS = {"torch._inductor.config.fallback_random": "true"}


def _toolchain_for(request: Json) -> contextlib.AbstractContextManager[None]:
    """The fast one, if the request names a file by which to say that it was used."""
    if request["backend"].removeprefix("dynamo:") != "inductor":
        return contextlib.nullcontext()
    toolchain().forget()
    if "fast_toolchain" not in request or asks_for_stock(request["options"]):
        return contextlib.nullcontext()
    return toolchain().fast(Path(request["fast_toolchain"]).touch)


class CompiledRun(Observer):
    """Only finds out how the script ends, with the back end's own random numbers."""

    settings: ClassVar[dict[str, str]] = {}

    def __init__(self, script: Script, request: Json, channel: Channel) -> None:
        super().__init__(script, channel)
        self.originals[torch, "compile"] = torch.compile
        name = request["backend"]
        self.backend = adopt(name, find_backend(name), request["options"])
        self._is_simulated = name == triton_sim.NAME
        self._vendor = self.backend if isinstance(self.backend, Vendor) else None
        self.unpromised = self._vendor.unpromised if self._vendor else frozenset[str]()
        self._options = switches.parse_options(request["options"])
        self._kernels = _toolchain_for(request)
        self._fullgraph = False
        self._compiled_graph = self._gave_up = False
        self.refusal: str | None = None

    def run(self) -> Json:
        self.install()
        settings = switches.parse_switches(self.settings) | self._options
        with self._kernels, switches.configured(settings):
            ending = self.script.run()
        reply: Json = {"steps": self.step_count, "promises_less": bool(self.unpromised)}
        if ending is not None and ending.error is not None:
            failure = describe_failure(ending.error)
            # The script has compared the results itself, and objects.
            own_check = isinstance(ending.error, AssertionError | SystemExit) and failure[
                "origin"
            ].startswith((os.path.basename(self.script.path), "torch/testing/"))
            reply |= {"failure": failure, "lines": self.lines_at(ending), "own_check": own_check}
        if self.refusal:
            reply["unsupported"] = self.refusal
        elif not self._compiled_graph and "failure" not in reply:
            # Dynamo's attempt and its way back to eager are torch.compile's work, and can go wrong.
            if self._gave_up:
                reply["caveat"] = "Dynamo gave up tracing, so the back end was given no graph"
            else:
                reply["unsupported"] = "torch.compile compiled no graph and ran the script eagerly"
        return reply

    def compile(self, model: Any, keywords: dict[str, Any]) -> Any:
        return self.real_compile(model, **self.as_tested(keywords))

    def as_tested(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """The script's arguments to torch.compile, with the back end and the user's options."""
        if self.backend != "inductor":
            keywords = {k: value for k, value in keywords.items() if k not in ("mode", "options")}
        keywords = keywords | switches.compile_arguments(self._options) | {"backend": self.backend}
        self._fullgraph |= bool(keywords.get("fullgraph"))
        return keywords

    def stand_in(self, module: torch.nn.Module, compiled: Any) -> torch.nn.Module:
        return compiled

    def exported(self, module: torch.nn.Module, program: Any) -> torch.nn.Module:
        return program.module()

    def untraced(self, function: Callable[..., Any]) -> Callable[..., Any]:
        untraced: Callable[..., Any] = torch._dynamo.disable(function)
        return untraced

    def end(self, step: Step, left: Values, error: Exception | None) -> None:
        self._compiled_graph |= counters["stats"]["unique_graphs"] > 0
        self._gave_up |= any(counters["unimplemented"].values())
        if error is not None:
            self.refusal = self.refusal or declared_limitation(error, self._fullgraph)
        if self._is_simulated:
            self.refusal = self.refusal or refusal_of_step(error)
        if self._vendor is not None:
            self._vendor.hear(error)
            self.refusal = self.refusal or self._vendor.reason()


class RecordedRun(CompiledRun):
    """Writes down each step. When the record is out of `room`, the judging run gets a turn."""

    settings = EAGER_DRAWS

    def __init__(self, script: Script, request: Json, channel: Channel) -> None:
        super().__init__(script, request, channel)
        self._record = Record(request["record"])
        self._room = request["room"]
        self._drew = False

    def run(self) -> Json:
        # Only Inductor has random numbers of its own, which this run has done without.
        return super().run() | {"spared_draws": self._drew and self.backend == "inductor"}

    def begin(self, step: Step, given: Values) -> None:
        if self._record.bytes_written > self._room and not self.refusal:
            self._record.hand_over(self.channel.wait)
        step.unpromised = self.unpromised
        step.before = self._store(given)
        step.generators_before = generator_states()

    def gradient(self, step: Step, key: GradientKey, value: torch.Tensor) -> None:
        step.gradients |= self._store({key: untransformed(value)})

    def end(self, step: Step, left: Values, error: Exception | None) -> None:
        super().end(step, left, error)
        step.generators_after = generator_states()
        self._drew |= step.generators_after != step.generators_before
        step.after = self._store(left)
        step.failure = None if error is None else describe_failure(error)
        # A record that ends at a refusal leaves the earlier steps to be judged.
        if not self.refusal:
            self._record.add(step)

    def _store(self, values: dict[Any, Any]) -> dict[Any, Any]:
        return {key: self._record.store(value) for key, value in values.items() if not self.refusal}
