"""Runs the script with torch.compile and autograd's entry points replaced."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from conformance_worker.protocol import Json

from conformance_scripts.capture.code import UncapturableError
from conformance_scripts.capture.recorder import Compiled, Recorder
from conformance_scripts.capture.stand_in import CompiledModule
from conformance_scripts.script import Ending, Script

T = TypeVar("T")


class Session:
    def __init__(self, script: Script, catalogue: Json) -> None:
        self._script = script
        self._recorder = Recorder(catalogue, self._note, self._refuse)
        self._refusal: str | None = None
        self._compiled_anything = False
        self._busy = False
        self._cut: str | None = None

    def run(self) -> Ending | None:
        torch.compile = self._compile
        torch.autograd.backward = self._differentiating(torch.autograd.backward)
        torch.autograd.grad = self._differentiating(torch.autograd.grad)
        return self._script.run()

    def reply(self, ending: Ending | None) -> Json:
        script = self._script
        if not self._recorder.calls and self._refusal is None:
            if ending is not None:
                return {"error": f"{script.describe(ending)}, before any compiled function ran"}
            if self._compiled_anything:
                return {"error": f"{script.name} never calls what torch.compile returns"}
            return {"error": f"{script.name} never calls torch.compile"}
        reply: Json = {"notes": script.notes}
        if self._cut is not None:
            reply["cut"] = self._cut
        elif ending is not None:
            reply["stop"] = script.describe(ending)
        if self._refusal is not None:
            return reply | {"refusal": self._refusal}
        return reply | {"program": self._recorder.program()}

    def _note(self, text: str) -> None:
        note = f"{self._script.here()}: {text}"
        if note not in self._script.notes:
            self._script.notes.append(note)

    def _refuse(self, cause: str) -> None:
        self._refusal = self._refusal or f"{self._script.here()}: {cause}"

    def _record(self, action: Callable[[], T]) -> T | None:
        """After a refusal the script runs on unrecorded, to show whether eager gets to its end."""
        try:
            return None if self._refusal else action()
        except UncapturableError as error:
            self._refuse(str(error))
            return None

    def _compile(self, model: Any = None, **keywords: Any) -> Any:
        if model is None:
            return functools.partial(self._compile, **keywords)
        if keywords.get("disable"):
            return model
        self._compiled_anything = True
        if isinstance(model, type):
            model.__call__ = self._compile(model.__call__, **keywords)  # type: ignore[method-assign]
            return model
        compiled = Compiled(model, keywords)

        def call(*args: Any, **kwargs: Any) -> Any:
            return self._call(compiled, list(args), kwargs)

        if isinstance(model, torch.nn.Module):
            return CompiledModule(model, call)
        return functools.wraps(model)(call)

    def _call(self, compiled: Compiled, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if self._busy:
            return compiled.function(*args, **kwargs)
        recorder = self._recorder
        if recorder.is_full():
            self._cut = f"{self._script.here()}: it has the first {len(recorder.calls)} calls"
            raise SystemExit
        tracer = self._record(lambda: recorder.begin_call(compiled, args, kwargs))
        if tracer is None:
            return compiled.function(*args, **kwargs)
        self._busy = True
        try:
            with tracer:
                result = compiled.function(*args, **kwargs)
        except Exception as error:
            if not tracer.raised:
                self._refusal = self._refusal or self._script.describe(self._script.ending(error))
            self._record(lambda: recorder.end_call(compiled, tracer, None, raised=True))
            raise
        finally:
            self._busy = False
        hooked = self._record(lambda: recorder.end_call(compiled, tracer, result, raised=False))
        return result if hooked is None else hooked

    def _differentiating(self, differentiate: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(differentiate)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if self._busy:
                self._refuse("a program's function cannot run a backward pass")
            if kwargs.get("create_graph"):
                self._note("a gradient of a gradient is not captured")
            self._record(self._recorder.begin_backward)
            raised = True
            try:
                result = differentiate(*args, **kwargs)
                raised = False
                return result
            finally:
                self._record(lambda: self._recorder.end_backward(raised))

        return wrapper
