"""Runs the script as far as the calls that a mismatch comes from, and searches their graphs."""

import contextlib
import functools
from typing import Any

import torch
from conformance_worker.protocol import Json
from torch._guards import TracingContext, tracing

from conformance_scripts.channel import Channel
from conformance_scripts.comparison.compiled_run import CompiledRun
from conformance_scripts.comparison.node_sources import NodeSources, operation_name, source_line
from conformance_scripts.comparison.parting import GraphSearch, Wrong
from conformance_scripts.comparison.reach import Values
from conformance_scripts.comparison.record import Step
from conformance_scripts.script import Script


class LocatingRun(CompiledRun):
    """Dynamo's graphs run in eager, so that each one is searched from the right values."""

    spares_draws = True

    def __init__(self, script: Script, request: Json, channel: Channel) -> None:
        super().__init__(script, request, channel)
        self._suspects = request["suspects"]
        self._current = Step(0, (), True)

    def compile(self, model: Any, keywords: dict[str, Any]) -> Any:
        backend, keywords = self.route.for_graphs(keywords)
        intercept = functools.partial(self._intercept, backend)
        return self.real_compile(model, backend=intercept, **keywords)

    def begin(self, step: Step, given: Values) -> None:
        self._current = step
        if step.index > max(self._suspects):
            self.channel.finish({})

    def end(self, step: Step, left: Values, error: Exception | None) -> None:
        pass

    def _intercept(self, compiler: Any, graph: torch.fx.GraphModule, examples: list[Any]) -> Any:
        context, sources = TracingContext.get(), NodeSources(graph)

        def compile_variant(variant: torch.fx.GraphModule) -> Any:
            self.channel.progress(self._current.title)
            with tracing(context):
                return compiler(variant, examples)

        def run(*args: Any) -> Any:
            # The back end need not take graphs that no user has written.
            with contextlib.suppress(Exception):
                if self._current.index in self._suspects and (
                    wrong := GraphSearch(graph, args, compile_variant).first_wrong()
                ):
                    self.channel.finish({"parting": self._describe(wrong, sources)})
            return graph.forward(*args)

        return run

    def _describe(self, wrong: Wrong, sources: NodeSources) -> Json:
        call = (self.script.path, (0, *self._current.lines)[-1])
        file, line = source_line(wrong.node) or call
        return {
            "module": sources.module_name(wrong.node),
            "file": self.script.name if file == self.script.path else file,
            "line": line,
            "operation": operation_name(wrong.node),
            "is_in_backward": wrong.is_in_backward,
        }
