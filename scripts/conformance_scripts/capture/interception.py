"""Puts the recorder in front of PyTorch's functions that take functions."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from typing import Any

import torch

from conformance_scripts.capture import extensions
from conformance_scripts.capture.combinators import Combinators, Function
from conformance_scripts.capture.tracer import Tracer
from conformance_scripts.script import Script

_OPERATORS = ("cond", "while_loop", "scan", "associative_scan", "map")
_FLEX = "torch.nn.attention.flex_attention"


class Interception:
    """`listener` gives the tracer while a compiled call is being recorded."""

    def __init__(self, listener: Callable[[], Tracer | None]) -> None:
        self._listener = listener

    def install(self, script: Script) -> None:
        for name in _OPERATORS:
            homes = "torch", "torch._higher_order_ops", f"torch._higher_order_ops.{name}"
            _replace(homes, name, self._operator)
        for name in ("jvp", "vjp"):
            _replace(("torch.func",), name, self._operator)
        for name in ("vmap", "grad", "jacrev", "jacfwd"):
            _replace(("torch", "torch.func"), name, self._transform)
        # It imports Dynamo, which takes seconds.
        if script.mentions("flex_attention"):
            importlib.import_module(_FLEX)
            _replace((_FLEX,), "flex_attention", self._operator)
        if apply := vars(torch.autograd.Function).get("apply"):
            torch.autograd.Function.apply = classmethod(self._function(apply))

    def _operator(self, name: str, real: Function) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            if (tracer := self._listener()) is None:
                return real(*args, **kwargs)
            method = getattr(Combinators(tracer), name)
            try:
                inspect.signature(method).bind(real, *args, **kwargs)
            except TypeError:
                tracer.guard.refuse(f"a program cannot hold {name} with these arguments")
            return method(real, *args, **kwargs)

        return call

    def _transform(self, name: str, real: Function) -> Function:
        """A script may well make the transformed function outside the compiled one."""

        def transform(func: Function, *args: Any, **kwargs: Any) -> Function:
            transformed: Function = real(func, *args, **kwargs)
            settings = dict(inspect.signature(real).bind(func, *args, **kwargs).arguments)

            @functools.wraps(transformed)
            def call(*inputs: Any, **keywords: Any) -> Any:
                if (tracer := self._listener()) is None:
                    return transformed(*inputs, **keywords)
                bound = functools.partial(transformed, **keywords)
                parts = bound, functools.partial(func, **keywords), settings, *inputs
                recorder = Combinators(tracer)
                return (
                    recorder.vmap(*parts) if name == "vmap" else recorder.derivative(name, *parts)
                )

            return call

        return transform

    def _function(self, method: Any) -> Function:
        def real(owner: Any, *args: Any, **kwargs: Any) -> Any:
            return method.__get__(None, owner)(*args, **kwargs)

        def apply(owner: Any, *args: Any, **kwargs: Any) -> Any:
            tracer = self._listener()
            if tracer is None or kwargs or owner.__module__.partition(".")[0] == "torch":
                return real(owner, *args, **kwargs)
            return extensions.autograd_function(tracer, real, owner, *args)

        return apply


def _replace(homes: tuple[str, ...], name: str, wrap: Callable[[str, Function], Function]) -> None:
    for home in filter(None, map(sys.modules.get, homes)):
        if inspect.isfunction(real := vars(home).get(name)):
            setattr(home, name, functools.wraps(real)(wrap(name, real)))
