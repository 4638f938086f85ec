"""Runs the script on a torch.compile back end, and writes down each of its steps."""

import os
from collections.abc import Callable
from typing import Any

import torch
import torch._dynamo
from conformance_worker import switches, triton_sim, vector_isa
from conformance_worker.failures import declared_limitation, describe_failure
from conformance_worker.protocol import Json
from conformance_worker.toolchain_cache import ToolchainCache
from conformance_worker.torch_compile import find_backend
from conformance_worker.triton_sim.verdicts import refusal_of_step
from conformance_worker.vendor import Vendor, adopt
from torch._dynamo.utils import counters

from conformance_scripts.channel import Channel
from conformance_scripts.comparison.observer import Observer
from conformance_scripts.comparison.reach import Values
from conformance_scripts.comparison.record import GradientKey, Record, Step, generator_states
from conformance_scripts.script import Script


class CompiledRun(Observer):
    def __init__(self, script: Script, request: Json, channel: Channel) -> None:
        super().__init__(script, channel)
        name = request["backend"]
        self._backend = adopt(name, find_backend(name), request["options"])
        self._is_simulated = name == triton_sim.NAME
        self._vendor = self._backend if isinstance(self._backend, Vendor) else None
        self._unpromised = self._vendor.unpromised if self._vendor else frozenset[str]()
        self._options = switches.parse_options(request["options"])
        self._record = Record(request["record"])
        self._max_bytes = request["max_bytes"]
        self._eager_draws = request["eager_draws"]
        self._fullgraph = False
        self._compiled_graph = False
        self._drew = False
        self._refusal: str | None = None

    def run(self) -> Json:
        if self._backend == "inductor" and not self._is_simulated:
            cache = ToolchainCache()
            cache.restore()
            vector_isa.shorten_probes(cache.vector_code_builds())
        self.install()
        draws = {"torch._inductor.config.fallback_random": "true"} if self._eager_draws else {}
        with switches.configured(switches.parse_switches(draws) | self._options):
            ending = self.script.run()
        reply: Json = {
            "steps": self.step_count,
            "promises_less": bool(self._unpromised),
        }
        # Only Inductor has random numbers of its own, which this run has done without.
        reply["spared_draws"] = self._drew and self._eager_draws and self._backend == "inductor"
        if ending is not None and ending.error is not None:
            failure = describe_failure(ending.error)
            # The script has compared the results itself, and objects.
            own_check = isinstance(ending.error, AssertionError | SystemExit) and failure[
                "origin"
            ].startswith((os.path.basename(self.script.path), "torch/testing/"))
            reply |= {"failure": failure, "lines": self.lines_at(ending), "own_check": own_check}
        if self._refusal is not None:
            reply["unsupported"] = self._refusal
        elif not self._compiled_graph and "failure" not in reply:
            reply["unsupported"] = "torch.compile compiled no graph and ran the script eagerly"
        return reply

    def compile(self, model: Any, keywords: dict[str, Any]) -> Any:
        if self._backend != "inductor":
            keywords = {k: value for k, value in keywords.items() if k not in ("mode", "options")}
        keywords = keywords | switches.compile_arguments(self._options) | {"backend": self._backend}
        self._fullgraph |= bool(keywords.get("fullgraph"))
        compiled = self.real_compile(model, **keywords)
        if not isinstance(model, torch.nn.Module):
            return self.observed(model, compiled)
        compiled.forward = self.observed(model, compiled.forward)
        return compiled

    def untraced(self, function: Callable[..., Any]) -> Callable[..., Any]:
        untraced: Callable[..., Any] = torch._dynamo.disable(function)
        return untraced

    def begin(self, step: Step, given: Values) -> None:
        step.unpromised = self._unpromised
        step.before = self._store(given)
        step.generators_before = generator_states()

    def gradient(self, step: Step, key: GradientKey, value: torch.Tensor) -> None:
        step.gradients |= self._store({key: value})

    def end(self, step: Step, left: Values, error: Exception | None) -> None:
        self._compiled_graph |= counters["stats"]["unique_graphs"] > 0
        step.generators_after = generator_states()
        self._drew |= step.generators_after != step.generators_before
        step.after = self._store(left)
        if error is not None:
            step.failure = describe_failure(error)
            if refusal := declared_limitation(error, self._fullgraph):
                self._refusal = self._refusal or refusal
                # A record that ends here leaves the earlier steps to be judged.
                self._max_bytes = 0
        if self._is_simulated and (refusal := refusal_of_step(error)):
            self._refusal = self._refusal or refusal
            self._max_bytes = 0
        if self._vendor is not None:
            self._vendor.hear(error)
            if refusal := self._vendor.reason():
                self._refusal = self._refusal or refusal
                self._max_bytes = 0
        if self._has_room():
            self._record.add(step)

    def _has_room(self) -> bool:
        return bool(self._record.bytes_written < self._max_bytes)

    def _store(self, values: dict[Any, Any]) -> dict[Any, Any]:
        return {key: self._record.store(value) for key, value in values.items() if self._has_room()}
