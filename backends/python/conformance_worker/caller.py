"""A program's switches for what its caller does. reports/script/caller.cpp prints the same."""

import ast
import functools
import multiprocessing
from collections.abc import Callable, Mapping
from typing import Any

import torch

from conformance_worker.parts.hooks import find
from conformance_worker.protocol import Json

MARK_DYNAMIC = "mark_dynamic"
MARK_STATIC = "mark_static"
MARK_UNBACKED = "mark_unbacked"
MODES_AROUND_CALLS = "modes_around_calls"
RESTART_BETWEEN_CALLS = "restart_between_calls"
SECOND_PROCESS = "second_process"
TRANSFORMS_AROUND_CALLS = "transforms_around_calls"

# `mark_dynamic` itself is an error where the program fixes the size, as a reduced one may.
_MARKERS = {
    MARK_DYNAMIC: "torch._dynamo:maybe_mark_dynamic",
    MARK_STATIC: "torch._dynamo:mark_static",
    MARK_UNBACKED: "torch._dynamo.decorators:mark_unbacked",
}


def mark_tensors(program: Json, tensors: Mapping[str, torch.Tensor]) -> None:
    for switch, axes in _switches(program).items():
        mark, _, name = switch.partition(".")
        if mark in _MARKERS and name in tensors and (marker := find(_MARKERS[mark])):
            for axis, size in enumerate(tensors[name].shape):
                # PyTorch takes it for granted that an unbacked size does not broadcast.
                if str(axis) in axes.split(",") and (size > 1 or mark != MARK_UNBACKED):
                    marker(tensors[name], axis)


def does(program: Json, switch: str) -> bool:
    return _switches(program).get(switch) == "true"


def run_in_fork(run: Callable[[], object]) -> None:
    """What it compiles reaches this process only through the caches on disk."""
    threads = torch.get_num_threads()

    def run_alike() -> None:
        # OpenMP forgets the count in a fork, and it is a part of each graph's key.
        torch.set_num_threads(threads)
        run()

    first = multiprocessing.get_context("fork").Process(target=run_alike)
    first.start()
    first.join()


def wrapped(program: Json, function: Any, wrap: Callable[[Any], Any]) -> Any:
    """Where transforms are around compiled code, a function takes `wrap` as its one keyword."""
    if does(program, TRANSFORMS_AROUND_CALLS) and function.__kwdefaults__:
        return functools.partial(function, **dict.fromkeys(function.__kwdefaults__, wrap))
    return wrap(function)


def in_callers_modes(program: Json, function: Json, call: Callable[..., Any]) -> Callable[..., Any]:
    for mode in _callers_modes(program, function):
        call = mode(call)
    return call


def without_callers_modes(program: Json, source: str) -> ast.Module:
    """The source has their blocks, so that it means the same where the switch is not known."""
    tree = ast.parse(source)
    depths = {f["name"]: len(_callers_modes(program, f)) for f in program["functions"]}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            for _ in range(depths.get(node.name, 0)):
                if isinstance(block := node.body[0], ast.With):
                    node.body[:1] = block.body
    return tree


def _callers_modes(program: Json, function: Json) -> list[Any]:
    """Those whose blocks hold the function's whole body."""
    modes = []
    body = function["body"] if does(program, MODES_AROUND_CALLS) else []
    while len(body) == 1:
        (statement,) = body
        if statement["op"] == "py.inference_mode":
            modes.append(torch.inference_mode())
        elif statement["op"] == "py.autocast" and isinstance(statement["args"][0], dict):
            dtype = getattr(torch, statement["args"][0]["dtype"])
            modes.append(torch.autocast(torch.empty(0).device.type, dtype))
        else:
            break
        body = statement["blocks"][0]
    return modes[::-1]


def _switches(program: Json) -> dict[str, str]:
    return dict(program.get("options", {}).get("switches", {}))
