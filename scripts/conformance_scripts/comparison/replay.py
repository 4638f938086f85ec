"""Runs a step's tape again with more digits: plainly, or as a compiler might round."""

import math
from collections.abc import Callable, Collection
from typing import Any

import torch

from conformance_scripts.comparison.kernels import DOUBLE, SINGLE
from conformance_scripts.comparison.rounding import Rounding
from conformance_scripts.comparison.tape import Block, Mark, Operation, Tape, View, part_dtype
from conformance_scripts.comparison.tensors import Copy, is_inexact

# Past this many elements a step is heavy. Single precision then serves, at a fifth of the cost,
# since the errors that a trial makes on purpose are many times its own.
_LIGHT_ELEMENTS = 1 << 23

Receiver = Callable[[Any, torch.Tensor], None]


class Replay:
    def __init__(self, tape: Tape) -> None:
        parts = [*sorted(tape.earlier, key=lambda earlier: earlier.index), tape]
        self.is_heavy = sum(part.elements for part in parts) > _LIGHT_ELEMENTS
        self.is_whole = all(part.is_whole for part in parts)
        self.epsilon = max(part.epsilon for part in parts)
        self._entries = [
            entry
            for part in parts
            for entry in part.entries
            if part is tape or isinstance(entry, Operation)
        ]
        self._precision = SINGLE if self.is_heavy else DOUBLE
        self._rounding = Rounding(self._precision)
        self._memory: dict[Block, torch.Tensor] = {}

    def run(self, keys: Collection[Any], receive: Receiver, with_errors: bool) -> bool:
        """Hands over each of these marked results as soon as it is there.

        False if it stops short: other rounding can lead to an index that is out of range, or to a
        singular matrix.
        """
        try:
            with torch.no_grad(), torch._C._DisableAutocast():
                for entry, last_used in _schedule(self._entries, keys):
                    if isinstance(entry, Mark):
                        receive(entry.key, self._read(entry.view).cpu().flatten())
                    elif not self._perform(entry, with_errors):
                        return False
                    for block in last_used:
                        self._memory.pop(block, None)
            return True
        finally:
            self._memory.clear()

    def _perform(self, operation: Operation, with_errors: bool) -> bool:
        views = operation.targets
        if "empty" in operation.function.__name__:
            for view in views:
                self._read(view).fill_(math.nan if is_inexact(view.dtype) else 0)
            return True
        try:
            operands = [self._operand(argument) for argument in operation.arguments]
            values = self._rounding.results(operation, operands, with_errors)
            if [value.shape for value in values] != [view.sizes for view in views]:
                return False
            for view, value in zip(views, values, strict=True):
                self._read(view).copy_(value)
        except Exception:
            return False
        return True

    def _operand(self, argument: Any) -> Any:
        if isinstance(argument, View):
            return self._read(argument)
        return self._precision.widened(argument.get()) if isinstance(argument, Copy) else argument

    def _read(self, view: View) -> torch.Tensor:
        block = view.block
        if block not in self._memory:
            dtype = self._precision.wide(block.dtype)
            self._memory[block] = torch.zeros(block.count, dtype=dtype, device=block.device)
            if block.initial is not None:
                initial = block.initial.get()
                self._memory[block][: len(initial)] = initial
        flat = self._memory[block]
        if part_dtype(view.dtype) != block.dtype:
            flat = self._precision.widened(flat.to(block.dtype).view(part_dtype(view.dtype)))
        if view.dtype.is_complex:
            flat = torch.view_as_complex(flat[: len(flat) // 2 * 2].view(-1, 2))
        tensor = flat.as_strided(view.sizes, view.strides, view.offset)
        tensor = tensor.conj() if view.conj else tensor
        return torch._neg_view(tensor) if view.neg else tensor


def _schedule(
    entries: list[Operation | Mark], keys: Collection[Any]
) -> list[tuple[Operation | Mark, set[Block]]]:
    """What these results need, each entry with the blocks that nothing needs after it.

    A mark moves up to the last write to its block, so that the block can go at once.
    """
    schedule: list[tuple[Operation | Mark, set[Block]]] = []
    needed: set[Block] = set()
    waiting: dict[Block, list[Mark]] = {}

    def prepend(entry: Operation | Mark, blocks: set[Block]) -> None:
        schedule.append((entry, blocks - needed))
        needed.update(blocks)

    for entry in reversed(entries):
        if isinstance(entry, Mark):
            if entry.key in keys:
                waiting.setdefault(entry.view.block, []).append(entry)
            continue
        written = {view.block for view in entry.targets}
        for block in written:
            for mark in waiting.pop(block, ()):
                prepend(mark, {block})
        if written & needed:
            prepend(entry, written | {v.block for v in entry.arguments if isinstance(v, View)})
    return schedule[::-1]
