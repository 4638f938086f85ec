"""Relays each case to the embedded compiler, and runs the modules that it sends back."""

import json
import subprocess
from collections.abc import Callable
from typing import Any

import jax
import jax.extend
import jaxlib
import numpy as np

from conformance_worker.protocol import VERSION, Json, UnavailableError, UsageError
from conformance_worker.xla.reproducer import Launch, reproducer

_OPTIONS = ("fallback", "min_cut")

_TRIVIAL = """func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.add %x, %x : tensor<f32>
  return %0 : tensor<f32>
}"""


class Xla:
    def __init__(self, command: list[str], options: dict[str, str]) -> None:
        jax.config.update("jax_enable_x64", True)
        if _execute(_TRIVIAL, [np.float32(2)]) != [4]:
            raise UnavailableError("XLA gets a trivial module wrong")
        self._compiler = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        own = {key: options[key] for key in _OPTIONS if key in options}
        self._send({"protocol": VERSION, "options": own})
        welcome = self._receive()
        if not welcome["ready"]:
            raise (UsageError if welcome.get("usage") else UnavailableError)(welcome["reason"])

    def declaration(self) -> Json:
        return {
            "environment": {"jax": jax.__version__, "jaxlib": jaxlib.__version__},
            "release": f"jaxlib {jaxlib.__version__}",
            "control": "cpu",
            "options": _OPTIONS,
            "reads_python": False,
            "answers": ["reproduce"],
        }

    def run(self, request: Json, announce: Callable[[str], None]) -> Json:
        judgement = request.get("reproduce")
        launches = []
        self._send({"program": request["program"]})
        while "module" in (message := self._receive()):
            launch = Launch(message["module"], [_unpack(item) for item in message["inputs"]])
            launches.append(launch)
            try:
                launch.outputs = _execute(launch.module, launch.inputs)
            except Exception as error:
                self._send({"raised": _describe(error)})
                continue
            self._send({"outputs": list(map(_pack, launch.outputs)), "explain": bool(judgement)})
            if judgement:
                launch.expected = [_unpack(item) for item in self._receive()["expected"]]
        if judgement and launches:
            message["reproducer"] = reproducer(launches, judgement, jaxlib.__version__)
        return message | {"flushes_subnormals": True}

    def _send(self, message: Json) -> None:
        print(json.dumps(message), file=self._compiler.stdin, flush=True)

    def _receive(self) -> Json:
        assert self._compiler.stdout is not None
        message: Json = json.loads(self._compiler.stdout.readline())
        return message


def _execute(module: str, inputs: list[Any]) -> list[Any]:
    client = jax.extend.backend.get_backend("cpu")
    # These are JAX's own options. Without them XLA's minimum and maximum may drop a NaN.
    options = jax.extend.backend.get_compile_options(1, 1)
    executable = client.compile_and_load(module, client.devices()[:1], options)
    return [np.asarray(output) for output in executable.execute(list(map(jax.device_put, inputs)))]


def _describe(error: Exception) -> Json:
    text = str(error).strip()
    return {"type": type(error).__name__, "message": text.partition("\n")[0], "trace": text[:4000]}


def _unpack(tensor: Json) -> Any:
    dtype = jax.numpy.dtype(tensor["dtype"])
    return np.frombuffer(bytes.fromhex(tensor["bytes"]), dtype).reshape(tensor["sizes"])


def _pack(array: Any) -> Json:
    return {"dtype": array.dtype.name, "sizes": array.shape, "bytes": array.tobytes().hex()}
