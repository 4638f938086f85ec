"""Stands between a script and its compiled functions, and cuts the script's run into steps."""

import abc
import contextlib
import functools
import importlib
from collections.abc import Callable, Iterator
from typing import Any

import torch

from conformance_scripts.channel import Channel
from conformance_scripts.comparison.gradient_watch import GradientWatch
from conformance_scripts.comparison.overlaps import overlaps
from conformance_scripts.comparison.reach import STAND_IN, Place, Values, outputs_of, state_of
from conformance_scripts.comparison.record import (
    GradientKey,
    Step,
    generator_states,
    set_generator_states,
)
from conformance_scripts.comparison.tensors import is_transformed, unnoticed, untransformed
from conformance_scripts.exports import compile_keywords, copy_of
from conformance_scripts.ownership import is_called_by_torch
from conformance_scripts.script import Ending, Script

_DIFFERENTIATORS = ("backward", "grad")


class Observer(abc.ABC):
    """Every run of a script sees it through this, and so all see the same steps."""

    def __init__(self, script: Script, channel: Channel) -> None:
        self.script = script
        self.channel = channel
        self.step_count = 0
        self.compiled_anything = self.has_exported = False
        self.real_compile = torch.compile
        # What is put back while a step runs, by its module and its name there.
        self.originals = {(torch.autograd, n): getattr(torch.autograd, n) for n in _DIFFERENTIATORS}
        self._step: Step | None = None
        self._raised: tuple[Exception | None, tuple[int, ...]] = (None, ())
        self._previous: Any = None
        self._gradient_watch = GradientWatch(self.untraced)

    @abc.abstractmethod
    def compile(self, model: Any, keywords: dict[str, Any]) -> Callable[..., Any]:
        """What runs in the place of a function or a module that is given to torch.compile."""

    @abc.abstractmethod
    def stand_in(self, module: torch.nn.Module, compiled: Any) -> torch.nn.Module:
        """What the script gets for a module. Its `forward` is to be observed."""

    @abc.abstractmethod
    def exported(self, module: torch.nn.Module, program: Any) -> torch.nn.Module:
        """What runs for a module that is given to torch.export."""

    def begin(self, step: Step, given: Values) -> None:  # noqa: B027
        pass

    def end(self, step: Step, left: Values, error: Exception | None) -> None:  # noqa: B027
        pass

    def gradient(self, step: Step, key: GradientKey, value: torch.Tensor) -> torch.Tensor | None:
        """May return the gradient that the backward pass is to go on with."""
        return None

    def running(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def untraced(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function

    @property
    def is_in_step(self) -> bool:
        return self._step is not None

    def lines_at(self, ending: Ending) -> tuple[int, ...]:
        """Without those inside a step, which compiled code does not keep."""
        error, lines = self._raised
        return lines if error is ending.error else ending.lines

    def install(self) -> None:
        torch.compile = _in_place_of(torch.compile, self._compile)
        for name in _DIFFERENTIATORS:
            real = getattr(torch.autograd, name)
            differentiate = functools.partial(self._differentiate, real)
            setattr(torch.autograd, name, _in_place_of(real, differentiate))
        if hasattr(torch, "export"):
            export = functools.partial(self._export, torch.export.export)
            torch.export.export = _in_place_of(torch.export.export, export)
        # Importing Dynamo takes seconds.
        if self.script.mentions("optimize"):
            dynamo = importlib.import_module("torch._dynamo")
            optimize = functools.partial(_optimize, dynamo.optimize)
            vars(dynamo)["optimize"] = _in_place_of(dynamo.optimize, optimize)

    def _compile(self, model: Any = None, **keywords: Any) -> Any:
        if is_called_by_torch(wrappers=1):
            return self.real_compile(model, **keywords)
        if model is None:
            return functools.partial(torch.compile, **keywords)
        if keywords.get("disable") or self.is_in_step:
            return model
        if isinstance(model, type):
            model.__call__ = torch.compile(model.__call__, **keywords)  # type: ignore[method-assign]
            return model
        self.compiled_anything = True
        with self._unpatched():
            compiled = self.compile(model, keywords)
        if not isinstance(model, torch.nn.Module):
            return self._observed(model, compiled)
        module = self.stand_in(model, compiled)
        module.forward = self._observed(model, module.forward)
        # A copy of it is to be observed too, and a pickle is to hold nothing of the observer.
        recipe = (functools.partial(torch.compile, **keywords), (model,))
        vars(module)["__reduce_ex__"] = lambda _protocol: recipe
        return module

    def _observed(self, function: Any, run: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            if self._step is not None or torch.jit.is_tracing():
                return run(*args, **kwargs)
            surroundings = functools.partial(state_of, function, args, kwargs, self._previous)
            self._previous = self._run_step(lambda: run(*args, **kwargs), surroundings, True)
            return self._previous

        if not isinstance(function, torch.nn.Module):
            functools.update_wrapper(call, run)
        vars(call).update({"__wrapped__": function, STAND_IN: True})
        return call

    def _export(
        self, export: Any, mod: Any, args: Any = (), kwargs: Any = None, **options: Any
    ) -> Any:
        """Adds a step that the script knows nothing of: a call on copies of the example inputs."""
        if self._step is not None:
            return export(mod, args, kwargs, **options)
        self.has_exported = True
        try:
            with self._during(Step(self.step_count, (), True)):
                program = export(mod, args, kwargs, **options)
        except Exception:
            # The step shows whether the back end declines the module, or fails on it.
            if isinstance(mod, torch.nn.Module) and isinstance(args, tuple):
                self._call_copy(lambda: mod, args, kwargs, options)
            raise
        self._call_copy(lambda: self.exported(mod, program), args, kwargs, options)
        return program

    def _call_copy(
        self, original: Callable[[], Any], args: Any, kwargs: Any, options: dict[str, Any]
    ) -> None:
        with self._own_work():
            states = generator_states()
            module, args, kwargs = copy_of((original(), args, kwargs or {}))
            # An exported program keeps the writes to a module's tensors, and no others.
            state = module.state_dict(keep_vars=True)
        with self._unpatched():
            compiled = self.compile(module, compile_keywords(options))
        look = functools.partial(state_of, dict(sorted(state.items())), args, kwargs, None)
        with contextlib.suppress(Exception):
            self._run_step(lambda: compiled(*args, **kwargs), look, is_call=True)
        set_generator_states(states)

    def _differentiate(self, real: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if self._step is not None:
            return real(*args, **kwargs)
        with self._gradient_watch.listening(self._hear):
            run = functools.partial(real, *args, **kwargs)
            return self._run_step(run, lambda: _tensors(outputs_of([args, kwargs])), is_call=False)

    def _hear(self, key: GradientKey, value: torch.Tensor) -> torch.Tensor | None:
        with self._own_work():
            return self._step and self.gradient(self._step, key, value)

    def _run_step(self, run: Callable[[], Any], look: Callable[[], Values], is_call: bool) -> Any:
        """`look` finds what the step is given, which for a call is also what it can write to."""
        step = Step(self.step_count, self.script.running_lines(), is_call)
        self.step_count += 1
        self.channel.progress(step.title)
        with self._own_work():
            given = look()
            step.is_transformed = any(map(is_transformed, _tensors(given).values()))
            self.begin(step, given := _untransformed(given))
            if is_call:
                step.watched = self._gradient_watch.add(step.index, _tensors(given))
        result = error = None
        try:
            with self._during(step), self.running():
                result = run()
            return result
        except Exception as raised:
            error = raised
            self._raised = (error, step.lines)
            raise
        finally:
            with self._own_work():
                # No hook hears the gradients that torch.func computes.
                left = outputs_of(result) if is_call or step.is_transformed else {}
                left = _untransformed(left | look() if is_call else left)
                self._gradient_watch.rule_out(_tensors(left))
                step.overlaps = overlaps(_tensors(left)) if is_call else set()
                self.end(step, left, error)

    @contextlib.contextmanager
    def _during(self, step: Step) -> Iterator[None]:
        outer, self._step = self._step, step
        try:
            with self._unpatched():
                yield
        finally:
            self._step = outer

    @contextlib.contextmanager
    def _own_work(self) -> Iterator[None]:
        """An error of the observer's must not reach the script, to be taken for the compiler's."""
        try:
            with unnoticed():
                yield
        except Exception as error:
            cause = self.script.ending(error).cause
            self.channel.finish({"unobservable": f"{self.script.here()}: {cause}"})

    @contextlib.contextmanager
    def _unpatched(self) -> Iterator[None]:
        """The compiler knows these functions by their identity, and calls them too."""
        current = {key: getattr(*key) for key in self.originals}
        for key, original in self.originals.items():
            setattr(*key, original)
        try:
            yield
        finally:
            for key, replacement in current.items():
                setattr(*key, replacement)


def _optimize(real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    """torch.compile under its older name."""
    if is_called_by_torch(wrappers=1):
        return real(*args, **keywords)
    fullgraph, dynamic = keywords.get("nopython", False), keywords.get("dynamic")
    return torch.compile(fullgraph=fullgraph, dynamic=dynamic, disable=keywords.get("disable"))


def _in_place_of(real: Callable[..., Any], function: Callable[..., Any]) -> Callable[..., Any]:
    """It puts one wrapper between `function` and its caller."""
    return functools.wraps(real)(lambda *args, **kwargs: function(*args, **kwargs))


def _tensors(values: Values) -> dict[Place, torch.Tensor]:
    return {place: value for place, value in values.items() if isinstance(value, torch.Tensor)}


def _untransformed(values: Values) -> Values:
    return values | {place: untransformed(value) for place, value in _tensors(values).items()}
