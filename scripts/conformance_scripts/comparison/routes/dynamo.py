"""A back end of torch.compile."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import torch._dynamo
from conformance_worker import switches, triton_sim
from conformance_worker.failures import declared_limitation
from conformance_worker.protocol import Json
from conformance_worker.toolchain import asks_for_stock
from conformance_worker.toolchain.kernels import toolchain
from conformance_worker.torch_compile import find_backend
from conformance_worker.triton_sim.verdicts import refusal_of_step
from conformance_worker.vendor import Vendor, adopt
from torch._dynamo.utils import counters

from conformance_scripts.comparison.routes import Route

_EAGER_DRAWS = {"torch._inductor.config.fallback_random": "true"}


class ThroughDynamo(Route):
    def __init__(self, request: Json) -> None:
        self._request = request
        self._name = request.get("layer") or request["backend"]
        self._real_compile = torch.compile
        self._backend = adopt(self._name, find_backend(self._name), request["options"])
        self._vendor = self._backend if isinstance(self._backend, Vendor) else None
        self._options = switches.parse_options(
            switches.for_backend(request["options"], self._backend)
        )
        self._fullgraph = self._compiled_graph = self._gave_up = False
        self.can_spare_draws = self._backend == "inductor"
        if self._vendor is not None:
            self.unpromised = self._vendor.unpromised

    @contextlib.contextmanager
    def configured(self, spare_draws: bool) -> Iterator[None]:
        settings = switches.parse_switches(_EAGER_DRAWS if spare_draws else {}) | self._options
        with self._toolchain(), switches.configured(settings):
            yield

    def compile(self, model: Any, keywords: dict[str, Any]) -> Any:
        return self._real_compile(model, **self._as_tested(keywords))

    def for_graphs(self, keywords: dict[str, Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
        keywords = self._as_tested(keywords)
        backend, mode, options = (keywords.pop(k, None) for k in ("backend", "mode", "options"))
        if backend == "inductor":
            backend = torch._TorchCompileInductorWrapper(mode, options, keywords.get("dynamic"))
        return torch._dynamo.lookup_backend(backend), keywords

    def refusal_after(self, error: Exception | None) -> str | None:
        self._compiled_graph |= counters["stats"]["unique_graphs"] > 0
        self._gave_up |= any(counters["unimplemented"].values())
        refusal = None if error is None else declared_limitation(error, self._fullgraph)
        if self._name == triton_sim.NAME:
            refusal = refusal or refusal_of_step(error)
        if self._vendor is not None:
            self._vendor.hear(error)
            refusal = refusal or self._vendor.reason()
        return refusal

    def idleness(self) -> Json:
        if self._compiled_graph:
            return {}
        # Dynamo's attempt and its way back to eager are torch.compile's work, and can go wrong.
        if self._gave_up:
            return {"caveat": "Dynamo gave up tracing, so the back end was given no graph"}
        return {"unsupported": "torch.compile compiled no graph and ran the script eagerly"}

    def _as_tested(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """The script's arguments to torch.compile, with the back end and the user's options."""
        if self._backend != "inductor":
            keywords = {k: value for k, value in keywords.items() if k not in ("mode", "options")}
        keywords = keywords | switches.compile_arguments(self._options)
        if "mode" in self._options and keywords.get("options"):
            # torch.compile takes one or the other.
            of_mode = torch._inductor.list_mode_options(keywords.pop("mode"))
            keywords["options"] = keywords["options"] | of_mode
        self._fullgraph |= bool(keywords.get("fullgraph"))
        return keywords | {"backend": self._backend}

    def _toolchain(self) -> contextlib.AbstractContextManager[None]:
        """The fast one, if the request names a file by which to say that it was used."""
        if self._name.removeprefix("dynamo:") != "inductor":
            return contextlib.nullcontext()
        toolchain().forget()
        if "fast_toolchain" not in self._request or asks_for_stock(self._request["options"]):
            return contextlib.nullcontext()
        return toolchain().fast(Path(self._request["fast_toolchain"]).touch)
