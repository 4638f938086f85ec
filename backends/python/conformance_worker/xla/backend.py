"""What XLA declares, and how its cases are run."""

import inspect

import jax
import jaxlib

from conformance_worker.protocol import Announce, Json
from conformance_worker.stablehlo.relay import Relay
from conformance_worker.stablehlo.reproducer import Runtime
from conformance_worker.xla import execution

_XLA = Runtime(
    "XLA", f"jaxlib {jaxlib.__version__}", execution.execute, inspect.getsource(execution)
)


class Xla:
    def __init__(self, command: list[str], options: dict[str, str]) -> None:
        self._relay = Relay(_XLA, command, options)

    def declaration(self) -> Json:
        return {
            "environment": {"jax": jax.__version__, "jaxlib": jaxlib.__version__},
            "release": _XLA.release,
            "control": "cpu",
            "options": Relay.OPTIONS,
            "reads_python": False,
            "answers": ["reproduce"],
        }

    def run(self, request: Json, announce: Announce) -> Json:
        return self._relay.run(request) | {"flushes_subnormals": True}
