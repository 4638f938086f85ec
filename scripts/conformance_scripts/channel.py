"""The way back to the coordinator, from wherever in a script the answer becomes known."""

import json
import os
import sys
import time
from typing import NoReturn, TextIO

from conformance_worker.protocol import Json

_SECONDS_BETWEEN_SIGNS = 1


class Channel:
    def __init__(self, replies: TextIO) -> None:
        self._replies = replies
        self._last_sign = time.monotonic()

    def progress(self) -> None:
        """An empty line says that the script is getting on, and so has not hung."""
        if time.monotonic() - self._last_sign > _SECONDS_BETWEEN_SIGNS:
            self._last_sign = time.monotonic()
            print(file=self._replies, flush=True)

    def finish(self, reply: Json) -> NoReturn:
        print(json.dumps(reply), file=self._replies, flush=True)
        sys.stderr.flush()
        # The script may have left threads running, or be running still.
        os._exit(0)
