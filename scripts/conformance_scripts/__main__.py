"""`python -m conformance_scripts ARGUMENT...`: one request on standard input, and one reply.

The request has the `script`'s path, perhaps a `text` to run in its place, and says how to `run` it:

- `capture`: eagerly, for at most `seconds`. The reply has a program, spelt from the `catalogue`.
- `survey`: eagerly, to its end. The reply has the first draft of a reduction.
- `eager`: the same. The reply says how it ended.
- `compiled`: on a `backend`, leaving a `record` in that folder. The reply says how it ended.
- `judging`: eagerly, beside that `record`. The reply is a judgement.
- `drawing`: on a `backend` that draws its own random numbers. The reply says how it ended.
- `locating`: as far as the `suspects` of a mismatch. The reply says where values first part.
"""

import json
import sys
import warnings
from typing import NoReturn

from conformance_worker.protocol import Json, UnavailableError, UsageError, private_streams
from conformance_worker.startup import import_torch

from conformance_scripts.channel import Channel
from conformance_scripts.script import Script


def answer(request: Json, channel: Channel) -> Json:
    """Imports no more than the request needs, as Dynamo takes seconds."""
    script = Script(request["script"], request.get("arguments", ()), request.get("text"))
    import_torch()
    if request["run"] == "capture":
        from conformance_scripts.capture.session import Session

        session = Session(script, request["catalogue"])
        script.watch(request["seconds"], lambda ending: channel.finish(session.reply(ending)))
        return session.reply(session.run())
    if request["run"] == "survey":
        from conformance_scripts.reduction.survey import Survey

        return Survey(script, request["suspect"]).run()
    if request["run"] == "eager":
        from conformance_scripts.comparison.eager_run import FirstRun

        return FirstRun(script, request, channel).run()
    if request["run"] == "judging":
        from conformance_scripts.comparison.judging_run import JudgingRun

        return JudgingRun(script, request, channel).run()
    from conformance_scripts.comparison.compiled_run import CompiledRun, RecordedRun
    from conformance_scripts.comparison.locating_run import LocatingRun

    kinds = {"compiled": RecordedRun, "drawing": CompiledRun, "locating": LocatingRun}
    return kinds[request["run"]](script, request, channel).run()


def main() -> NoReturn:
    requests, replies = private_streams()
    request = json.loads(requests.readline()) | {"arguments": sys.argv[1:]}
    channel = Channel(replies, requests)
    warnings.simplefilter("ignore")
    try:
        channel.finish(answer(request, channel))
    except UsageError as error:
        channel.finish({"error": str(error)})
    except UnavailableError as error:
        channel.finish({"unavailable": str(error)})


if __name__ == "__main__":
    main()
