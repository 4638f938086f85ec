"""The runs of a script that `check` makes, each in a fork of this process."""

import functools
import json
import os
import sys
from pathlib import Path

import torch._dynamo
from conformance_scripts.__main__ import answer
from conformance_scripts.channel import Channel

FALSE_PASSES = Path(__file__).parents[1] / "cli/false_passes"


@functools.cache
def load_compiler():
    """A first compilation imports much, which each fork would do again."""
    torch.compile(lambda x: x.sin(), backend="aot_eager")(torch.ones(2, requires_grad=True))
    torch._dynamo.reset()


def ask(request):
    load_compiler()
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            sys.path.insert(0, str(FALSE_PASSES))
            torch.set_num_threads(1)
            torch._dynamo.utils.counters.clear()
            channel = Channel(os.fdopen(writing, "w"))
            channel.finish(answer(request, channel))
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading) as replies:
        reply = replies.readlines()[-1]
    os.waitpid(child, 0)
    return json.loads(reply)


def run_eagerly(script, max_weight_bytes=1 << 30):
    limits = {"seconds": 60, "max_weight_bytes": max_weight_bytes}
    return ask({"run": "eager", "script": str(script)} | limits)


def judge_file(script, backend, record):
    request = {"script": str(script), "record": str(record), "backend": backend, "options": {}}
    compiled = ask(request | {"run": "compiled", "room": 1 << 30})
    assert not {"failure", "unsupported", "unobservable"} & compiled.keys(), compiled
    # A script that ends well has caught whatever was raised.
    raising = run_eagerly(script)["raising"] if "except" in script.read_text() else []
    return ask(request | {"run": "judging", "tapes": True, "raising": raising})


def locate(script, backend, mismatch):
    request = {"script": str(script), "backend": backend, "options": {}}
    return ask(request | {"run": "locating", "suspects": mismatch["suspects"]})["parting"]
