"""The way back to the coordinator, from wherever in a script the answer becomes known."""

import json
import math
import os
import sys
import time
from collections.abc import Iterable
from typing import NoReturn, TextIO

from conformance_worker.protocol import Json

_SECONDS_BETWEEN_SIGNS = 0.5


class Channel:
    def __init__(self, replies: TextIO, requests: Iterable[bytes] = ()) -> None:
        self._replies = replies
        self._requests = requests
        self._last_sign = -math.inf

    def progress(self, place: str = "") -> None:
        """Says that the script is getting on, and so has not hung."""
        if time.monotonic() - self._last_sign > _SECONDS_BETWEEN_SIGNS:
            self._last_sign = time.monotonic()
            self._send({"progress": place})

    def wait(self) -> None:
        """Lets another process have its turn."""
        self._send({"waits": True})
        # An empty line only answers a sign of progress.
        if not any(line.strip() for line in self._requests):
            os._exit(1)

    def finish(self, reply: Json) -> NoReturn:
        self._send(reply)
        sys.stderr.flush()
        # The script may have left threads running, or be running still.
        os._exit(0)

    def _send(self, message: Json) -> None:
        print(json.dumps(message), file=self._replies, flush=True)
