"""`python -m conformance_scripts`: one request on standard input, and one reply.

The request has the `script`'s path, and says how to `run` it:

- `capture`: eagerly, for at most `seconds`. The reply has a program, spelt from the `catalogue`.
- `eager`: the same, to its end. The reply says how it ended.
- `compiled`: on a `backend`, leaving a `record` in that folder. The reply says how it ended.
- `judging`: eagerly, beside that `record`. The reply is a judgement.
"""

import json
import warnings
from typing import NoReturn

from conformance_worker.protocol import Json, UnavailableError, UsageError, private_streams
from conformance_worker.startup import import_torch

from conformance_scripts.channel import Channel
from conformance_scripts.script import Ending, Script


def answer(request: Json, channel: Channel) -> Json:
    """Imports no more than the request needs, as Dynamo takes seconds."""
    script = Script(request["script"])
    import_torch()
    if request["run"] == "capture":
        from conformance_scripts.capture.session import Session

        session = Session(script, request["catalogue"])
        script.watch(request["seconds"], lambda ending: channel.finish(session.reply(ending)))
        return session.reply(session.run())
    if request["run"] == "compiled":
        from conformance_scripts.comparison.compiled_run import CompiledRun

        return CompiledRun(script, request, channel).run()
    from conformance_scripts.comparison.judging_run import EagerRun, JudgingRun

    if request["run"] == "judging":
        return JudgingRun(script, request["record"], channel).run()

    def give_up(ending: Ending) -> None:
        channel.finish({"stop": script.describe(ending), "hangs": True})

    script.watch(request["seconds"], give_up)
    return EagerRun(script, channel).run()


def main() -> NoReturn:
    requests, replies = private_streams()
    request = json.loads(requests.readline())
    channel = Channel(replies)
    warnings.simplefilter("ignore")
    try:
        channel.finish(answer(request, channel))
    except UsageError as error:
        channel.finish({"error": str(error)})
    except UnavailableError as error:
        channel.finish({"unavailable": str(error)})


if __name__ == "__main__":
    main()
