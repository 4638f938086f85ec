"""Runs the script with torch.compile and autograd's entry points replaced."""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

import torch
from conformance_worker.protocol import Json

from conformance_scripts.capture.combinators import Combinators
from conformance_scripts.capture.interception import Interception
from conformance_scripts.capture.limits import Guard, Stop
from conformance_scripts.capture.recorder import Compiled, Recorder
from conformance_scripts.capture.tracer import Tracer
from conformance_scripts.exports import compile_keywords, copy_of
from conformance_scripts.ownership import is_called_by_torch
from conformance_scripts.script import Ending, Script
from conformance_scripts.stand_in import CompiledModule


class Session:
    def __init__(self, script: Script, catalogue: Json) -> None:
        self._script = script
        self._guard = Guard(script)
        self._recorder = Recorder(catalogue, self._guard)
        self._real_compile = torch.compile
        self._compiled_anything = False
        self._is_in_call = False
        self._tracer: Tracer | None = None
        self._backward_depth = 0

    def run(self) -> Ending | None:
        torch.compile = self._compile
        torch.autograd.backward = self._differentiating(torch.autograd.backward)
        torch.autograd.grad = self._differentiating(torch.autograd.grad)
        Interception(self._listener).install(self._script)
        if hasattr(torch, "export"):
            torch.export.export = functools.partial(self._export, torch.export.export)
        # Importing Dynamo takes seconds.
        if self._script.mentions("optimize"):
            dynamo = vars(importlib.import_module("torch._dynamo"))
            dynamo["optimize"] = functools.partial(self._optimize, dynamo["optimize"])
        return self._script.run()

    def reply(self, ending: Ending | None) -> Json:
        script = self._script
        reply: Json = {"notes": script.notes}
        if ending is not None and self._is_in_call and not self._recorder.calls:
            self._guard.refusal = (
                self._guard.refusal or f"{script.describe(ending)}, under the recorder"
            )
        if not self._recorder.calls and self._guard.refusal is None:
            return {"error": script.why_no_call(ending, self._compiled_anything)}
        reply["departs"] = self._guard.departs
        if self._guard.shortfall is not None:
            reply["cut"] = self._guard.shortfall
        if ending is not None and not isinstance(ending.error, Stop):
            reply["stop"] = script.describe(ending)
        try:
            with self._guard.own_work():
                return reply | self._recorder.finish()
        except Stop:
            return {"notes": script.notes, "refusal": self._guard.refusal}

    def _listener(self) -> Tracer | None:
        return self._tracer if self._tracer and not self._tracer.is_paused else None

    def _compile(self, model: Any = None, **keywords: Any) -> Any:
        if model is None:
            return functools.partial(self._compile, **keywords)
        if is_called_by_torch():
            return model if self._is_in_call else self._real_compile(model, **keywords)
        if keywords.get("disable"):
            return model
        self._compiled_anything = True
        if isinstance(model, type):
            model.__call__ = self._compile(model.__call__, **keywords)  # type: ignore[method-assign]
            return model
        compiled = Compiled(model, keywords)

        def call(*args: Any, **kwargs: Any) -> Any:
            return self._call(compiled, list(args), kwargs)

        if not isinstance(model, torch.nn.Module):
            return functools.wraps(model)(call)
        module = CompiledModule(model, call)
        # A copy of it must call its own copy of the model.
        recipe = (functools.partial(_compile_again, **keywords), (model,))
        object.__setattr__(module, "__reduce_ex__", lambda _protocol: recipe)
        return module

    def _export(
        self, real: Any, mod: Any, args: Any = (), kwargs: Any = None, **options: Any
    ) -> Any:
        if not self._is_in_call:
            module, inputs, keywords = copy_of((mod, args, kwargs or {}))
            self._compile(module, **compile_keywords(options))(*inputs, **keywords)
        return real(mod, args, kwargs, **options)

    def _optimize(self, real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        """torch.compile under its older name."""
        if is_called_by_torch():
            return real(*args, **keywords)
        names = {"nopython": "fullgraph", "dynamic": "dynamic", "disable": "disable"}
        return self._compile(**{names[key]: keywords[key] for key in names.keys() & keywords})

    def _call(self, compiled: Compiled, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if self._backward_depth:
            self._guard.note("the program goes without a call that a backward pass makes")
        if self._is_in_call or self._backward_depth:
            return compiled.function(*args, **kwargs)
        guard, recorder = self._guard, self._recorder
        if recorder.is_full():
            guard.fall_short(f"it has the first {len(recorder.calls)} calls")
            raise Stop
        with guard.own_work():
            tracer = recorder.begin_call(compiled, args, kwargs, sys._getframe())
        self._is_in_call, self._tracer = True, tracer
        try:
            result = tracer.run(compiled.function, args, kwargs)
        except Exception as error:
            if not tracer.writer.raised:
                ending = self._script.ending(error)
                place = self._script.place(ending.lines[-1]) if ending.lines else None
                guard.refuse(f"a program cannot hold an error of Python's: {ending.cause}", place)
            with guard.own_work():
                recorder.end_call(compiled, tracer.writer, None, None, raised=True)
            raise
        finally:
            self._is_in_call, self._tracer = False, None
        with guard.own_work():
            return recorder.end_call(compiled, tracer.writer, result, [args, kwargs], raised=False)

    def _differentiating(self, differentiate: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(differentiate)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if self._is_in_call:
                if (tracer := self._listener()) is None:
                    return differentiate(*args, **kwargs)
                if differentiate.__name__ != "grad":
                    self._guard.refuse("a program's function cannot run a backward pass")
                return Combinators(tracer).gradients(differentiate, *args, **kwargs)
            if kwargs.get("create_graph"):
                self._guard.note("a gradient of a gradient is not captured")
            with self._guard.own_work():
                self._recorder.begin_backward()
            raised = True
            self._backward_depth += 1
            try:
                result = differentiate(*args, **kwargs)
                raised = False
                return result
            finally:
                self._backward_depth -= 1
                with self._guard.own_work():
                    self._recorder.end_backward(raised)

        return wrapper


def _compile_again(model: torch.nn.Module, **keywords: Any) -> Any:
    """Unlike a session's method, it can be pickled."""
    return torch.compile(model, **keywords)
