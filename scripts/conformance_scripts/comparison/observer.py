"""Stands between a script and its compiled functions, and cuts the script's run into steps."""

import abc
import collections
import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from conformance_scripts.channel import Channel
from conformance_scripts.comparison.reach import STAND_IN, Place, Values, outputs_of, state_of
from conformance_scripts.comparison.record import GradientKey, Step, is_dense
from conformance_scripts.script import Ending, Script

_DIFFERENTIATORS = ("backward", "grad")
# These call torch.compile for their own ends, as torch.cond does.
_INTERNAL_CALLERS = ("torch._", "torch.nn.attention")


class Observer(abc.ABC):
    """The compiled run and the judging run see a script through this, and so see it alike."""

    def __init__(self, script: Script, channel: Channel) -> None:
        self.script = script
        self.channel = channel
        self.step_count = 0
        # Calls whose tensors cannot be looked at, as under vmap.
        self.hidden_calls = 0
        self.real_compile = torch.compile
        self._real = {name: getattr(torch.autograd, name) for name in _DIFFERENTIATORS}
        self._step: Step | None = None
        self._raised: tuple[Exception | None, tuple[int, ...]] = (None, ())
        self._previous: Any = None
        self._settled = WeakIdKeyDictionary()
        self._visits: collections.Counter[GradientKey] = collections.Counter()

    @abc.abstractmethod
    def compile(self, model: Any, keywords: dict[str, Any]) -> Any:
        """What the script gets from torch.compile. It must pass its calls through `observed`."""

    @abc.abstractmethod
    def begin(self, step: Step, given: Values) -> None: ...

    @abc.abstractmethod
    def end(self, step: Step, left: Values, error: Exception | None) -> None: ...

    @abc.abstractmethod
    def gradient(self, step: Step, key: GradientKey, value: torch.Tensor) -> torch.Tensor | None:
        """May return the gradient that the backward pass is to go on with."""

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
        torch.compile = self._compile
        for name in _DIFFERENTIATORS:
            setattr(torch.autograd, name, functools.partial(self._differentiate, name))

    def observed(self, function: Any, run: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            if self._step is not None:
                return run(*args, **kwargs)
            return self._call(function, run, args, kwargs)

        if not isinstance(function, torch.nn.Module):
            functools.update_wrapper(call, run)
        vars(call).update({"__wrapped__": function, STAND_IN: True})
        return call

    def _compile(self, model: Any = None, **keywords: Any) -> Any:
        if sys._getframe(1).f_globals.get("__name__", "").startswith(_INTERNAL_CALLERS):
            return self.real_compile(model, **keywords)
        if model is None:
            return functools.partial(self._compile, **keywords)
        if keywords.get("disable"):
            return model
        if isinstance(model, type):
            model.__call__ = self._compile(model.__call__, **keywords)  # type: ignore[method-assign]
            return model
        with self._real_autograd():
            return self.compile(model, keywords)

    def _call(
        self, function: Any, run: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if _is_in_transform():
            self.hidden_calls += 1
            return run(*args, **kwargs)
        surroundings = functools.partial(state_of, function, args, kwargs, self._previous)
        self._previous = self._run_step(lambda: run(*args, **kwargs), surroundings, is_call=True)
        return self._previous

    def _differentiate(self, name: str, *args: Any, **kwargs: Any) -> Any:
        if self._step is not None or _is_in_transform():
            return self._real[name](*args, **kwargs)
        run = functools.partial(self._real[name], *args, **kwargs)
        self._visits.clear()
        return self._run_step(run, lambda: _tensors(outputs_of([args, kwargs])), is_call=False)

    def _run_step(self, run: Callable[[], Any], look: Callable[[], Values], is_call: bool) -> Any:
        """`look` finds what the step is given, which for a call is also what it can write to."""
        step = Step(self.step_count, self.script.running_lines(), is_call)
        self.step_count += 1
        self.channel.progress()
        with self._own_work():
            given = look()
            self.begin(step, given)
            if is_call:
                self._watch_gradients(step, given)
        result = error = None
        self._step = step
        try:
            with self._real_autograd(), self.running():
                result = run()
            return result
        except Exception as raised:
            error = raised
            self._raised = (error, step.lines)
            raise
        finally:
            self._step = None
            with self._own_work():
                left = outputs_of(result) | look() if is_call else {}
                # In eager a hook on one of these would also hear what flows inside the function.
                for tensor in _tensors(left).values():
                    if not tensor.is_leaf:
                        self._settled[tensor] = True
                step.overlaps = _overlaps(left)
                self.end(step, left, error)

    @contextlib.contextmanager
    def _own_work(self) -> Iterator[None]:
        """An error of the observer's must not reach the script, to be taken for the compiler's."""
        try:
            yield
        except Exception as error:
            cause = self.script.ending(error).cause
            self.channel.finish({"unobservable": f"{self.script.here()}: {cause}"})

    @contextlib.contextmanager
    def _real_autograd(self) -> Iterator[None]:
        """The compiler knows these functions by their identity, and calls them too."""
        current = {name: getattr(torch.autograd, name) for name in _DIFFERENTIATORS}
        vars(torch.autograd).update(self._real)
        try:
            yield
        finally:
            vars(torch.autograd).update(current)

    def _watch_gradients(self, step: Step, given: Values) -> None:
        for place, tensor in _tensors(given).items():
            if tensor.requires_grad and tensor not in self._settled:
                self._settled[tensor] = True
                key = GradientKey(step.index, place)
                step.watched.add(key)
                tensor.register_hook(self.untraced(self._hook_for(key)))

    def _hook_for(self, key: GradientKey) -> Callable[[torch.Tensor | None], torch.Tensor | None]:
        def hook(value: torch.Tensor | None) -> torch.Tensor | None:
            # What a backward inside a call leaves behind is among that call's writes.
            if value is None or self._step is None or self._step.is_call:
                return None
            self._visits[key] += 1
            with self._own_work():
                return self.gradient(self._step, key._replace(visit=self._visits[key] - 1), value)

        return hook


def _is_in_transform() -> bool:
    return torch._C._functorch.peek_interpreter_stack() is not None or torch.jit.is_tracing()


def _tensors(values: Values) -> dict[Place, torch.Tensor]:
    return {place: value for place, value in values.items() if isinstance(value, torch.Tensor)}


def _overlaps(values: Values) -> set[tuple[Place, Place]]:
    by_storage = collections.defaultdict(list)
    for place, tensor in _tensors(values).items():
        # A CUDA graph's earlier output refuses to be looked at.
        with contextlib.suppress(RuntimeError):
            if is_dense(tensor) and tensor.numel():
                by_storage[tensor.untyped_storage()._cdata].append((place, tensor))
    return {
        (place, other_place)
        for group in by_storage.values()
        for index, (place, tensor) in enumerate(group)
        if place.is_output
        for other_place, other in group[index + 1 :]
        if _share_elements(tensor, other)
    }


def _share_elements(left: torch.Tensor, right: torch.Tensor) -> bool:
    """Two tensors with gaps may be interleaved, so those must start at the same element."""

    def end(tensor: torch.Tensor) -> int:
        last = sum((n - 1) * s for n, s in zip(tensor.shape, tensor.stride(), strict=True))
        return int(tensor.data_ptr() + (last + 1) * tensor.element_size())

    def is_solid(tensor: torch.Tensor) -> bool:
        return bool(end(tensor) - tensor.data_ptr() <= tensor.numel() * tensor.element_size())

    meet = left.data_ptr() < end(right) and right.data_ptr() < end(left)
    return meet and (is_solid(left) or is_solid(right) or left.data_ptr() == right.data_ptr())
