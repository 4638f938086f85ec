"""`python -m conformance_worker.capture`: one request on standard input, and one reply.

The request has the `script`'s path and the `seconds` that it may take. With a `catalogue` the reply
is what was captured. With a `backend` the script is run on it, and the reply is how that ended.
"""

import json
import os
import sys
import warnings
from typing import NoReturn

from conformance_worker.capture.script import Script
from conformance_worker.protocol import Json, UnavailableError, UsageError, private_streams
from conformance_worker.startup import import_torch


def main() -> NoReturn:
    requests, replies = private_streams()
    request = json.loads(requests.readline())

    def finish(reply: Json) -> NoReturn:
        print(json.dumps(reply), file=replies, flush=True)
        sys.stderr.flush()
        # The script may have left threads running, or be running still.
        os._exit(0)

    warnings.simplefilter("ignore")
    try:
        script = Script(request["script"])
        import_torch()
        if "backend" in request:
            from conformance_worker.capture.rerun import rerun

            finish(rerun(script, request["backend"], request["options"]))
        from conformance_worker.capture.session import Session

        session = Session(script, request["catalogue"])
        script.watch(request["seconds"], lambda ending: finish(session.reply(ending)))
        finish(session.reply(session.run()))
    except UsageError as error:
        finish({"error": str(error)})
    except UnavailableError as error:
        finish({"unavailable": str(error)})


if __name__ == "__main__":
    main()
