"""A compiler that is reached through torch.export."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from conformance_worker import toolchain
from conformance_worker.exported import find_compiler
from conformance_worker.exported.backend import parse_options
from conformance_worker.exported.compiler import CONTROL, DeclinedError
from conformance_worker.exported.limits import ValueWatch
from conformance_worker.protocol import Json
from torch.utils._pytree import tree_leaves

from conformance_scripts.comparison import needs
from conformance_scripts.comparison.reach import state_of
from conformance_scripts.comparison.routes import Route
from conformance_scripts.stand_in import CompiledModule


class ThroughExport(Route):
    def __init__(self, request: Json) -> None:
        self._request = request
        self._compiler = compiler = find_compiler(request["backend"])
        self._options = parse_options(compiler, request["options"])
        limits = {name for name, kept in compiler.all_promises.items() if not kept}
        self.unpromised = frozenset({*limits, needs.SIDE_EFFECTS, needs.EAGER_DRAWS})

    def configured(self, spare_draws: bool) -> contextlib.AbstractContextManager[Any]:
        sign = self._request.get("fast_toolchain")

        def announce(stage: str, **details: Any) -> None:
            if sign and details.get("fast_toolchain"):
                Path(sign).touch()

        stock = {} if sign else {toolchain.OPTION: "stock"}
        return self._compiler.surroundings(self._request["options"] | stock, announce)

    def compile(self, model: Any, keywords: dict[str, Any]) -> Any:
        """A program has a copy of all that the model reads, so it serves only while that lasts."""
        latest: dict[str, Callable[..., Any]] = {}

        def call(*args: Any, **kwargs: Any) -> Any:
            state = _constants_of(model, args, kwargs)
            if state not in latest:
                latest.clear()
                latest[state] = self._exporting(model, keywords.get("dynamic"))
            run = functools.partial(latest[state], *args, **kwargs)
            result = run()
            if self._request.get("layer") == CONTROL:
                self._inspect(run)
            return result

        if isinstance(model, torch.nn.Module):
            return CompiledModule(model, call)
        return functools.wraps(model)(call)

    def for_graphs(self, keywords: dict[str, Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
        return lambda graph, examples: self._exporting(graph, dynamic=False), {"dynamic": False}

    def refusal_after(self, error: Exception | None) -> str | None:
        return None if error is None else self._compiler.reason_to_decline(error)

    def _inspect(self, run: Callable[[], Any]) -> None:
        """The control runs after a failure, on PyTorch's kernels, and so can show every value."""
        if self._compiler.objection or "dtypes" in self._compiler.declaration:
            with torch.random.fork_rng(devices=[]):
                (values := ValueWatch(self._objection_to)).wrap(run)()
            if values.reason:
                raise DeclinedError(values.reason)

    def _objection_to(self, tensor: torch.Tensor) -> str | None:
        name = str(tensor.dtype).removeprefix("torch.")
        group = next((f"@{kind}" for kind in ("complex", "float", "int") if kind in name), name)
        if not {name, group} & {*self._compiler.declaration.get("dtypes", [name])}:
            return f"the back end does not declare the dtype {name}"
        return self._compiler.objection(tensor) if self._compiler.objection else None

    def _exporting(self, model: Any, dynamic: bool | None) -> Callable[..., Any]:
        options = {"dynamic": bool(dynamic)} | self._options
        return self._compiler.compile(model, self._request.get("layer"), **options)


def _constants_of(model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    objects = tuple(leaf for leaf in tree_leaves((args, kwargs)) if not torch.is_tensor(leaf))
    values = [
        (value.data_ptr(), value.is_inference() or value._version)
        if torch.is_tensor(value)
        else value
        for value in state_of(model, objects, {}, None).values()
    ]
    return repr((values, torch.is_autocast_enabled("cpu"), torch.get_autocast_dtype("cpu")))
