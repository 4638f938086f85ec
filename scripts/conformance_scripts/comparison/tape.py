"""The ATen operators that eager has run in a step, in a form that can be run again."""

from dataclasses import dataclass, field
from typing import Any

import torch

from conformance_scripts.comparison.tensors import Copy, is_inexact


@dataclass(eq=False)
class Block:
    """A storage that an operator wrote to."""

    # Of its elements, or of their parts if they are complex.
    dtype: torch.dtype
    device: torch.device
    count: int = 0
    # What it held, if it is older than the step.
    initial: Copy | None = None


@dataclass(frozen=True)
class View:
    block: Block
    dtype: torch.dtype
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    conj: bool
    neg: bool


@dataclass(eq=False)
class Operation:
    function: Any
    # The flattened arguments. A tensor is a View, or else a Copy of one that no operator wrote.
    arguments: list[Any]
    structure: Any
    # By position among the flattened arguments, and among the flattened results.
    written: dict[int, View]
    results: dict[int, View]
    generator: tuple[torch.Generator, torch.Tensor] | None
    # Some kernels save what their backward needs only if this is set.
    grad_enabled: bool = field(default_factory=torch.is_grad_enabled)
    # Found out when it is first run again.
    rounds: bool | None = None

    @property
    def targets(self) -> list[View]:
        return [*self.written.values(), *self.results.values()]


@dataclass(frozen=True)
class Mark:
    """A result of the step, as it stands at this point."""

    key: Any
    view: View


@dataclass(eq=False)
class Tape:
    index: int
    entries: list[Operation | Mark] = field(default_factory=list)
    # The calls whose saved tensors a backward pass reads.
    earlier: set["Tape"] = field(default_factory=set)
    # False if something was computed that the entries do not show.
    is_whole: bool = True
    # The largest machine epsilon among the results.
    epsilon: float = torch.finfo(torch.float32).eps
    # In all that its operators are given from outside it, and in all that they give.
    elements: int = 0

    def note_dtype(self, dtype: torch.dtype) -> None:
        if is_inexact(dtype):
            self.epsilon = max(self.epsilon, torch.finfo(dtype).eps)


def part_dtype(dtype: torch.dtype) -> torch.dtype:
    return getattr(torch, torch.finfo(dtype).dtype) if dtype.is_complex else dtype
