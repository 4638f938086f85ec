"""`python -m conformance_worker.capture`: one request on standard input, and one reply.

The request has the `script`'s path, and says how to `run` it:

- `capture`: eagerly, for at most `seconds`. The reply has a program, spelt from the `catalogue`.
- `eager`: the same, to its end. The reply says how it ended.
- `compiled`: on a `backend`, leaving a `record` in that folder. The reply says how it ended.
- `judging`: eagerly, beside that `record`. The reply is a judgement.

An empty line before the reply says that the script is getting on.
"""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable
from typing import NoReturn

from conformance_worker.capture.script import Ending, Script
from conformance_worker.protocol import Json, UnavailableError, UsageError, private_streams
from conformance_worker.startup import import_torch

_SECONDS_BETWEEN_SIGNS = 1


def answer(request: Json, progress: Callable[[], None], finish: Callable[[Json], NoReturn]) -> Json:
    """Imports no more than the request needs, as Dynamo takes seconds."""
    script = Script(request["script"])
    import_torch()
    if request["run"] == "capture":
        from conformance_worker.capture.session import Session

        session = Session(script, request["catalogue"])
        script.watch(request["seconds"], lambda ending: finish(session.reply(ending)))
        return session.reply(session.run())
    if request["run"] == "compiled":
        from conformance_worker.comparison.compiled_run import CompiledRun

        return CompiledRun(script, request, progress).run()
    from conformance_worker.comparison.judging_run import EagerRun, JudgingRun

    if request["run"] == "judging":
        return JudgingRun(script, request["record"], progress, finish).run()

    def give_up(ending: Ending) -> None:
        finish({"stop": script.describe(ending), "hangs": True})

    script.watch(request["seconds"], give_up)
    return EagerRun(script, progress).run()


def main() -> NoReturn:
    requests, replies = private_streams()
    request = json.loads(requests.readline())
    last_sign = time.monotonic()

    def progress() -> None:
        nonlocal last_sign
        if time.monotonic() - last_sign > _SECONDS_BETWEEN_SIGNS:
            last_sign = time.monotonic()
            print(file=replies, flush=True)

    def finish(reply: Json) -> NoReturn:
        print(json.dumps(reply), file=replies, flush=True)
        sys.stderr.flush()
        # The script may have left threads running, or be running still.
        os._exit(0)

    warnings.simplefilter("ignore")
    try:
        finish(answer(request, progress, finish))
    except UsageError as error:
        finish({"error": str(error)})
    except UnavailableError as error:
        finish({"unavailable": str(error)})


if __name__ == "__main__":
    main()
