"""Relays each case to the embedded compiler, and runs the modules that it sends back."""

import contextlib
import json
import signal
import subprocess
from collections.abc import Callable
from typing import Any

import ml_dtypes  # noqa: F401  # It gives NumPy the name bfloat16.
import numpy as np

from conformance_worker.protocol import VERSION, Json, UnavailableError, UsageError
from conformance_worker.stablehlo.reproducer import Launch, Runtime, reproducer

_TRIVIAL = """func.func @main(%x: tensor<f64>) -> tensor<f64> {
  %0 = stablehlo.add %x, %x : tensor<f64>
  return %0 : tensor<f64>
}"""
_REFUSAL = "Refusal"
_LAST_OWN_LAYER = "narrowed"


class Relay:
    # Those of the embedded compiler that change its graphs.
    OPTIONS = ("fallback", "min_cut")

    def __init__(
        self,
        runtime: Runtime,
        command: list[str],
        options: dict[str, str],
        refusal: Callable[[Exception], str | None] = lambda error: None,
        headline: Callable[[str], str | None] = lambda text: None,
    ) -> None:
        """`command` starts the embedded compiler.

        `refusal` gives the reason if an error is one, and `headline` the gist of an error's text.
        """
        if runtime.execute(_TRIVIAL, [np.array(2.0)]) != [4]:
            raise UnavailableError(f"{runtime.name} gets a trivial module wrong")
        self._runtime = runtime
        self._refusal = refusal
        self._headline = headline
        self._compiler = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        own = {key: options[key] for key in self.OPTIONS if key in options}
        self._send({"protocol": VERSION, "options": own})
        welcome = self._receive()
        if not welcome["ready"]:
            raise (UsageError if welcome.get("usage") else UnavailableError)(welcome["reason"])

    def run(self, request: Json) -> Json:
        judgement = request.get("reproduce")
        launches = []
        self._send({"program": request["program"]})
        while "module" in (message := self._receive()):
            launch = Launch(message["module"], [_unpack(item) for item in message["inputs"]])
            launches.append(launch)
            try:
                launch.outputs = self._runtime.execute(launch.module, launch.inputs)
            except Exception as error:
                self._send({"raised": self._describe(error)})
                continue
            self._send({"outputs": list(map(_pack, launch.outputs)), "explain": bool(judgement)})
            if judgement:
                launch.expected = [_unpack(item) for item in self._receive()["expected"]]
        if judgement and launches:
            message["reproducer"] = reproducer(launches, judgement, self._runtime)
        return _up_to_refusal(message)

    def interpret(self, program: Json) -> Json:
        """The outcome where the embedded compiler runs its graphs itself."""
        self._send({"program": program, "layer": _LAST_OWN_LAYER})
        return self._receive()

    def _describe(self, error: Exception) -> Json:
        if reason := self._refusal(error):
            return {"type": _REFUSAL, "message": reason}
        text = str(error).strip()
        headline = self._headline(text) or text.partition("\n")[0]
        return {"type": type(error).__name__, "message": headline, "trace": text[:4000]}

    def _send(self, message: Json) -> None:
        # If the compiler has ended, `_receive` says how.
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps(message), file=self._compiler.stdin, flush=True)

    def _receive(self) -> Json:
        assert self._compiler.stdout is not None
        line = self._compiler.stdout.readline()
        if not line and self._compiler.wait() < 0:
            # The two are one worker, and the coordinator tells a kill from a crash by the signal.
            signal.raise_signal(-self._compiler.returncode)
        message: Json = json.loads(line)
        return message


def _up_to_refusal(outcome: Json) -> Json:
    records = outcome.get("compiled", [])
    for position, record in enumerate(records):
        if (raised := record.get("raised")) and raised["type"] == _REFUSAL:
            return outcome | {"compiled": records[:position], "unsupported": raised["message"]}
    return outcome


def _unpack(tensor: Json) -> Any:
    return np.frombuffer(bytes.fromhex(tensor["bytes"]), tensor["dtype"]).reshape(tensor["sizes"])


def _pack(array: Any) -> Json:
    return {"dtype": array.dtype.name, "sizes": array.shape, "bytes": array.tobytes().hex()}
