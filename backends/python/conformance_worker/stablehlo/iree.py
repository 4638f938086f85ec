"""`python -m conformance_worker.stablehlo.iree COMMAND...`: the worker of the back end `iree`.

IREE's importer for PyTorch has no gradients and few complex operators. Cases with those go through
the embedded compiler, which the command starts, and reach IREE as StableHLO.
"""

import json
import sys
from importlib import metadata

from conformance_worker.exported import __main__ as exported
from conformance_worker.protocol import Announce, Json, UsageError
from conformance_worker.startup import run_worker

_ROUTES = ("auto", "torch", "stablehlo")


class Iree:
    def __init__(self, name: str, options: dict[str, str]) -> None:
        self._route = options.get("route", "auto")
        if self._route not in _ROUTES:
            raise UsageError(f"option 'route' must be {', '.join(_ROUTES)}, not '{self._route}'")
        # This says so if IREE is not installed.
        self._exported = exported.start(name, options)
        from conformance_worker.exported import iree
        from conformance_worker.exported.excerpt import excerpt
        from conformance_worker.stablehlo.relay import Relay
        from conformance_worker.stablehlo.reproducer import Runtime

        release = f"iree-base-compiler {metadata.version('iree-base-compiler')}"
        runtime = Runtime("IREE", release, iree.execute, excerpt(iree.execute))
        self._relay = Relay(runtime, sys.argv[1:], options, iree.refusal, iree.headline)

    def declaration(self) -> Json:
        own = self._exported.declaration()
        return own | {
            "promises": own["promises"] | {"gradients": self._route != "torch"},
            "options": [*own["options"], *self._relay.OPTIONS, "route"],
            "answers": [*own["answers"], "reproduce"],
        }

    def run(self, request: Json, announce: Announce) -> Json:
        if "program" not in request or not self._takes_stablehlo(request["program"]):
            return self._exported.run(request, announce)
        if request.get("parts"):
            return {"parts": []}
        # What torch.export is to the one route, the embedded compiler is to the other.
        if request.get("layer") == "export":
            return self._relay.interpret(request["program"])
        return self._relay.run(request)

    def _takes_stablehlo(self, program: Json) -> bool:
        if self._route != "auto":
            return self._route == "stablehlo"
        values = [
            program.get(key) for key in ("storages", "tensors", "functions", "state", "steps")
        ]
        return (
            any(tensor.get("requires_grad") for tensor in program.get("tensors", []))
            or any("backward" in step for step in program["steps"])
            or "complex" in json.dumps(values)
        )


if __name__ == "__main__":
    run_worker(Iree)
