"""The worker protocol: one JSON object a line, on standard input and output."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any, BinaryIO, Protocol, TextIO

VERSION = 1

Json = dict[str, Any]


class UsageError(Exception):
    """The user asked for something that does not exist, such as an unknown back end."""


class UnavailableError(Exception):
    """The back end cannot run on this installation."""


class Announce(Protocol):
    def __call__(self, stage: str, **details: Any) -> None:
        """Writes a progress line."""


class Backend(Protocol):
    def declaration(self) -> Json:
        """What it says of itself in its greeting."""

    def run(self, request: Json, announce: Announce) -> Json:
        """The outcome of one program, with nothing cached from an earlier one.

        `announce` is told of each stage, "eager" or "compiled", so that the coordinator knows
        what to blame if the process dies.
        """


def private_streams() -> tuple[BinaryIO, TextIO]:
    """Moves standard input and output out of reach of stray prints and of child processes."""
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def serve(start: Callable[[str, dict[str, str]], Backend]) -> int:
    """Answers requests until standard input ends, and returns the exit status."""
    requests, replies = private_streams()

    def reply(message: Json) -> None:
        print(json.dumps(message), file=replies, flush=True)

    def announce(stage: str, **details: Any) -> None:
        reply({"stage": stage, **details})

    first_line = requests.readline()
    if not first_line:
        return 0
    try:
        greeting = json.loads(first_line)
        if greeting["protocol"] != VERSION:
            raise UnavailableError(f"this worker speaks protocol {VERSION}")
        backend = start(greeting["backend"], greeting.get("options") or {})
        reply({"ready": True, **backend.declaration()})
    except UsageError as error:
        reply({"ready": False, "reason": str(error), "usage": True})
        return 3
    except Exception as error:
        kind = "" if isinstance(error, UnavailableError) else f"{type(error).__name__}: "
        reply({"ready": False, "reason": f"{kind}{error}"})
        return 3

    for line in requests:
        try:
            reply(backend.run(json.loads(line), announce))
        except UsageError as error:
            reply({"usage_error": str(error)})
        except UnavailableError as error:
            reply({"unavailable": str(error)})
    return 0
