"""Runs the script as far as the calls that a mismatch comes from, and searches their graphs."""

import contextlib
import functools
import re
from typing import Any

import torch
from conformance_worker.protocol import Json
from torch._guards import TracingContext, tracing

from conformance_scripts.channel import Channel
from conformance_scripts.comparison.compiled_run import EAGER_DRAWS, CompiledRun
from conformance_scripts.comparison.parting import GraphSearch
from conformance_scripts.comparison.reach import Values
from conformance_scripts.comparison.record import Step
from conformance_scripts.script import Script

_FRAME = re.compile(r'File "(.+)", line (\d+)')
_TORCH_FOLDER = torch.__path__[0] + "/"
# Dynamo's names for the module that was compiled, and for the ways to its parts.
_NOT_MODULE_NAMES = {"L", "G", "self", "fn", "getattr", "_modules", "_orig_mod", "__self__"}


class LocatingRun(CompiledRun):
    """Dynamo's graphs run in eager, so that each one is searched from the right values."""

    settings = EAGER_DRAWS

    def __init__(self, script: Script, request: Json, channel: Channel) -> None:
        super().__init__(script, request, channel)
        self._suspects = request["suspects"]
        self._current = Step(0, (), True)

    def compile(self, model: Any, keywords: dict[str, Any]) -> Any:
        keywords = self.as_tested(keywords)
        backend, mode, options = (keywords.pop(k, None) for k in ("backend", "mode", "options"))
        if backend == "inductor":
            backend = torch._TorchCompileInductorWrapper(mode, options, keywords.get("dynamic"))
        compiler = torch._dynamo.lookup_backend(backend)

        def intercept(graph: torch.fx.GraphModule, examples: list[Any]) -> Any:
            context = TracingContext.get()

            def compile_variant(variant: torch.fx.GraphModule) -> Any:
                with tracing(context):
                    return compiler(variant, examples)

            return functools.partial(self._run_graph, graph, compile_variant)

        return self.real_compile(model, backend=intercept, **keywords)

    def begin(self, step: Step, given: Values) -> None:
        self._current = step
        if step.index > max(self._suspects):
            self.channel.finish({})

    def end(self, step: Step, left: Values, error: Exception | None) -> None:
        pass

    def _run_graph(self, graph: torch.fx.GraphModule, compile_variant: Any, *args: Any) -> Any:
        if self._current.index in self._suspects:
            progress = functools.partial(self.channel.progress, self._current.title)
            # The back end need not take graphs that no user has written.
            with contextlib.suppress(Exception):
                if found := GraphSearch(graph, args, compile_variant, progress).first_wrong():
                    place = self._place_of(found.node) | {"is_in_backward": found.is_in_backward}
                    self.channel.finish({"parting": place})
        return graph.forward(*args)

    def _place_of(self, node: torch.fx.Node) -> Json:
        frames = _FRAME.findall(node.meta.get("stack_trace") or "")
        outside = [frame for frame in frames if not frame[0].startswith(_TORCH_FOLDER)]
        file, line = [(self.script.path, (0, *self._current.lines)[-1]), *outside][-1]
        *_, (path, _) = ("", None), *(node.meta.get("nn_module_stack") or {}).values()
        names = re.findall(r"[^\[\]().,' ]+", path)
        return {
            "module": ".".join(name for name in names if name not in _NOT_MODULE_NAMES),
            "file": self.script.name if file == self.script.path else file,
            "line": int(line),
            "operation": getattr(node.target, "__name__", str(node.target)),
        }
