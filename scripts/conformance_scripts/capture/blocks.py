"""Puts a trace's statements into the blocks of their modes and checkpoints."""

import dataclasses
import itertools
import operator
from typing import Any

from conformance_scripts.capture.code import (
    Modes,
    Statement,
    Trace,
    Variable,
    names_in,
    renaming,
    statements_in,
)

_MODES = tuple(field.name for field in dataclasses.fields(Modes))


def add_blocks(trace: Trace) -> None:
    runs = [list(run) for _, run in itertools.groupby(trace.body, lambda item: item.checkpoint)]
    body: list[Statement] = []
    own = {*trace.arguments, *(name for statement in trace.body for name in statement.results)}
    for position, run in enumerate(runs):
        if not run[0].checkpoint:
            body += in_modes(run, trace.modes)
            continue
        later = Trace(body=[*itertools.chain(*runs[position + 1 :])], returns=trace.returns)
        body += _checkpoint(run, trace.modes, own, later)
        trace.returns = later.returns
    for mode in reversed(_MODES):
        body = _enter(mode, getattr(trace.modes, mode), Modes(), body)
    trace.body = body


def in_modes(
    run: list[Statement], outer: Modes, modes: tuple[str, ...] = _MODES
) -> list[Statement]:
    if not modes:
        return run
    body = []
    for value, part in itertools.groupby(run, operator.attrgetter(f"modes.{modes[0]}")):
        body += _enter(modes[0], value, outer, in_modes(list(part), outer, modes[1:]))
    return body


def _enter(mode: str, value: Any, outer: Modes, block: list[Statement]) -> list[Statement]:
    if value == getattr(outer, mode) or not block:
        return block
    if mode == "autocast":
        return [Statement("py.autocast", [value], blocks=[block])]
    name = "inference_mode" if mode == "inference" else "enable_grad" if value else "no_grad"
    return [Statement(f"py.{name}", blocks=[block])]


def _checkpoint(run: list[Statement], outer: Modes, own: set[str], later: Trace) -> list[Statement]:
    """A helper and its call. It is passed the function's `own` values, and reads state itself."""
    helper = f"#checkpoint{run[0].checkpoint}"
    made = [name for statement in run for name in statement.results]
    read = [name for statement in run for name in statement.reads()]
    inputs = {name: f"{helper}<{name}" for name in read if name in own and name not in made}
    needed = set(names_in(later.leaves()))
    outputs = {name: f"{helper}>{name}" for name in made if name in needed}
    own.update(outputs.values())
    later.change_leaves(renaming(outputs))
    block = [*in_modes(run, outer), Statement("py.return", _variables(*outputs))]
    for statement in statements_in(block):
        statement.change_leaves(renaming(inputs))
    return [
        Statement("py.def", results=[helper, *inputs.values()], blocks=[block]),
        Statement("py.checkpoint", _variables(helper, *inputs), results=list(outputs.values())),
    ]


def _variables(*names: str) -> list[Variable]:
    return [Variable((name,)) for name in names]
