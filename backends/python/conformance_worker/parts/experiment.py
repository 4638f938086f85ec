"""One compiled run whose parts are listed, switched off, or both."""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from conformance_worker import switches
from conformance_worker.execution import Function, StepRecord, execute
from conformance_worker.parts import (
    complex_rules,
    cotangents,
    decompositions,
    fake_kernels,
    lost_checks,
    lowerings,
    mechanisms,
    output_strides,
    rewrites,
    settings,
)
from conformance_worker.parts.hooks import find
from conformance_worker.parts.ledger import Ledger
from conformance_worker.protocol import Announce, Json

Watcher = Callable[[Ledger], contextlib.AbstractContextManager[None]]


@dataclass(frozen=True)
class _Layer:
    watchers: tuple[Watcher, ...]
    mechanisms: tuple[settings.Mechanism, ...]


_DYNAMO = _Layer((fake_kernels.watch,), settings.DYNAMO)
_AUTOGRAD = _Layer(
    (
        *_DYNAMO.watchers,
        decompositions.watch_composites,
        complex_rules.watch,
        mechanisms.watch_recomputation,
        mechanisms.watch_subexpressions,
        mechanisms.watch_writes,
    ),
    settings.AUTOGRAD + _DYNAMO.mechanisms,
)
_INDUCTOR = _Layer(
    (
        *_AUTOGRAD.watchers,
        decompositions.watch_table,
        rewrites.watch,
        lowerings.watch,
        output_strides.watch,
        mechanisms.watch_vectorisation,
    ),
    settings.INDUCTOR + _AUTOGRAD.mechanisms,
)
# Another back end has none: what mends its failure in PyTorch only hides a fault of its own.
_LAYERS = {"eager": _DYNAMO, "aot_eager": _AUTOGRAD, "inductor": _INDUCTOR}


class Experiment:
    """What a request's `parts` and `off` ask for. Without them it touches nothing."""

    def __init__(self, request: Json, backend: object, announce: Announce) -> None:
        self._request = request
        self._backend = backend
        self._lists_parts = bool(request.get("parts"))
        self._announce = announce
        self._ledger = Ledger(request.get("off", ()), self._tell_parts)
        is_asked = (self._lists_parts or request.get("off")) and _is_recent_release()
        self._layer = _LAYERS.get(backend) if is_asked and isinstance(backend, str) else None

    def execute(self, arguments: dict[str, Any], eager: list[StepRecord]) -> list[StepRecord]:
        """The compiled run, given the arguments of torch.compile and the eager run."""
        program, source = self._request["program"], self._request["python"]
        arguments = switches.for_backend(arguments, self._backend) | {"backend": self._backend}
        if self._layer is None:
            return execute(program, source, functools.partial(torch.compile, **arguments))
        ledger = self._ledger
        is_called_again = sum("call" in step for step in program["steps"]) > 1
        values = settings.overrides(ledger, self._layer.mechanisms, arguments, is_called_again)
        arguments = arguments | switches.compile_arguments(values)

        def wrap(function: Function) -> Function:
            compiled = torch.compile(function, **arguments)
            if self._layer is not _DYNAMO:
                compiled = cotangents.with_bits(ledger, program, compiled)
            return mechanisms.with_guards(ledger, compiled) if is_called_again else compiled

        with switches.configured(values), contextlib.ExitStack() as hooks:
            for watch in self._layer.watchers:
                hooks.enter_context(watch(ledger))
            # Only Inductor replaces eager's kernels.
            checks = lost_checks.suspect(ledger, eager) if self._layer is _INDUCTOR else {}
            compiled = execute(program, source, wrap)
        lost_checks.acquit(ledger, checks, compiled)
        return compiled

    def reply(self) -> Json:
        return {"parts": self._ledger.to_json()} if self._lists_parts else {}

    def _tell_parts(self) -> None:
        if self._lists_parts:
            self._announce("compiled", **self.reply())


def _is_recent_release() -> bool:
    """PyTorch's own bisector came with the hooks that this package uses."""
    return find("torch._inductor.compiler_bisector") is not None
