"""Runs the script on a back end."""

import os
from collections.abc import Callable
from typing import Any

import torch
import torch._dynamo
from conformance_worker.failures import describe_failure
from conformance_worker.protocol import Json

from conformance_scripts.channel import Channel
from conformance_scripts.comparison.observer import Observer
from conformance_scripts.comparison.reach import Values
from conformance_scripts.comparison.record import GradientKey, Record, Step, generator_states
from conformance_scripts.comparison.routes import route_for
from conformance_scripts.comparison.tensors import untransformed
from conformance_scripts.script import Script


class CompiledRun(Observer):
    """Only finds out how the script ends, with the back end's own random numbers."""

    spares_draws = False

    def __init__(self, script: Script, request: Json, channel: Channel) -> None:
        self.route = route_for(request)
        super().__init__(script, channel)
        self.originals[torch, "compile"] = torch.compile
        self.refusal: str | None = None

    def run(self) -> Json:
        self.install()
        with self.route.configured(self.spares_draws):
            ending = self.script.run()
        reply: Json = {"steps": self.step_count, "promises_less": bool(self.route.unpromised)}
        if ending is not None and ending.error is not None:
            failure = describe_failure(ending.error)
            # The script has compared the results itself, and objects.
            own_check = isinstance(ending.error, AssertionError | SystemExit) and failure[
                "origin"
            ].startswith((os.path.basename(self.script.path), "torch/testing/"))
            reply |= {"failure": failure, "lines": self.lines_at(ending), "own_check": own_check}
        if self.refusal:
            return reply | {"unsupported": self.refusal}
        return reply if "failure" in reply else reply | self.route.idleness()

    def compile(self, model: Any, keywords: dict[str, Any]) -> Any:
        return self.route.compile(model, keywords)

    def stand_in(self, module: torch.nn.Module, compiled: Any) -> torch.nn.Module:
        return compiled

    def exported(self, module: torch.nn.Module, program: Any) -> torch.nn.Module:
        return program.module()

    def untraced(self, function: Callable[..., Any]) -> Callable[..., Any]:
        untraced: Callable[..., Any] = torch._dynamo.disable(function)
        return untraced

    def end(self, step: Step, left: Values, error: Exception | None) -> None:
        self.refusal = self.refusal or self.route.refusal_after(error)


class RecordedRun(CompiledRun):
    """Writes down each step. When the record is out of `room`, the judging run gets a turn."""

    spares_draws = True

    def __init__(self, script: Script, request: Json, channel: Channel) -> None:
        super().__init__(script, request, channel)
        self._record = Record(request["record"])
        self._room = request["room"]
        self._drew = False

    def run(self) -> Json:
        return super().run() | {"spared_draws": self._drew and self.route.can_spare_draws}

    def begin(self, step: Step, given: Values) -> None:
        if self._record.bytes_written > self._room and not self.refusal:
            self._record.hand_over(self.channel.wait)
        step.unpromised = self.route.unpromised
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
