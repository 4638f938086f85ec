"""`python -m conformance_worker.warm_server`: a Python whose forks stand in for new ones.

With no arguments it imports PyTorch. `--backend NAME` also loads that compiler, and `--import`
loads what a script names, as `MODULE` or `MODULE:ATTRIBUTE`.

Each request is a line of JSON with the `arguments` that a new Python would get, its `environment`
and the paths of its three standard `streams`, all in hexadecimal since they need not be UTF-8. The
reply is the id of a process that leads its own group and has been orphaned, so that the
coordinator adopts it.
"""

import argparse
import contextlib
import gc
import importlib
import json
import os
import runpy
import sys

from conformance_worker import triton_sim
from conformance_worker.protocol import Json, private_streams
from conformance_worker.startup import import_torch

_STREAM_MODES = (os.O_RDONLY, os.O_WRONLY, os.O_WRONLY | os.O_APPEND)


def warm_up(backend: str | None, imports: list[str]) -> None:
    import_torch()
    import torch

    # Here, so that a script's eager runs get the same device as its simulated one.
    if backend == triton_sim.NAME:
        triton_sim.hide_gpus()
    # Whatever asks about a GPU, as loading a compiler does, leaves it unusable in a fork.
    if torch.cuda.device_count() > 0:
        return
    # The first backward starts a thread for each device, and then no fork can run one. It comes
    # before the first compile, at which a CUDA build that has no GPU begins to pretend to some.
    torch.ones((), requires_grad=True).backward()
    if backend is not None:
        from conformance_worker.warm_up import load_compiler

        load_compiler(backend)
    for name in imports:
        module, _, attribute = name.partition(":")
        # The script will meet the error itself.
        with contextlib.suppress(Exception):
            getattr(importlib.import_module(module), attribute or "__name__")


def serve() -> Json | None:
    """Returns in each fork with its request, and in the server with nothing."""
    requests, replies = private_streams()
    with requests, replies:
        parser = argparse.ArgumentParser()
        parser.add_argument("--backend")
        parser.add_argument("--import", dest="imports", nargs="*", default=[])
        gc.disable()
        warm_up(**vars(parser.parse_args()))
        # A collection in a fork would otherwise write to every page that it shares.
        gc.freeze()
        gc.enable()
        for line in requests:
            request: Json = json.loads(line)
            paths = map(_decoded, request["streams"])
            streams = list(map(os.open, paths, _STREAM_MODES))
            process = _fork_orphan()
            for number, stream in enumerate(streams):
                if process == 0:
                    os.dup2(stream, number)
                os.close(stream)
            if process == 0:
                return request
            print(process, file=replies, flush=True)
    return None


def become(request: Json) -> None:
    """Does what `python ARGUMENTS` does."""
    sys.stdout = sys.__stdout__
    os.environ.update({name: _decoded(text) for name, text in request["environment"].items()})
    first, *rest = map(_decoded, request["arguments"])
    if first == "-m":
        sys.argv = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv = [first, *rest]
        sys.path.insert(0, os.path.dirname(first))
        runpy.run_path(first, run_name="__main__")


def _fork_orphan() -> int:
    """As `os.fork`, through a parent that ends at once."""
    sys.stderr.flush()
    reader, writer = os.pipe()
    with open(reader, "rb") as inlet, open(writer, "wb", buffering=0) as outlet:
        if parent := os.fork():
            outlet.close()
            os.waitpid(parent, 0)
            return int(inlet.read())
        if orphan := os.fork():
            os.setpgid(orphan, orphan)
            outlet.write(b"%d" % orphan)
            os._exit(0)
        os.setpgid(0, 0)
        return 0


def _decoded(text: str) -> str:
    return os.fsdecode(bytes.fromhex(text))


if __name__ == "__main__" and (forked := serve()) is not None:
    become(forked)
