"""What one traced call looks like, and how the program format writes it."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from conformance_worker.protocol import Json
from conformance_worker.tensors import DTYPE_NAMES

Number = bool | int | float | complex


class UncapturableError(Exception):
    """The script does something that a program cannot."""


@dataclass(frozen=True)
class Variable:
    """A value, by every name that it has: one tensor may have been passed twice."""

    names: tuple[str, ...]


@dataclass(frozen=True)
class Modes:
    autocast: torch.dtype | None = None
    inference: bool = False
    # None while it is as the caller has it.
    grad: bool | None = None


@dataclass(frozen=True)
class Origin:
    """The innermost module that was running, and the innermost line outside PyTorch."""

    layer: str = ""
    file: str = ""
    line: int = 0


@dataclass
class Statement:
    op: str
    args: list[Any] = field(default_factory=list)
    kwargs: dict[str, Any] = field(default_factory=dict)
    spelling: str = "function"
    results: list[str] = field(default_factory=list)
    blocks: list[list["Statement"]] = field(default_factory=list)
    modes: Modes = Modes()
    # Which of the call's checkpoints it is in, counting from 1.
    checkpoint: int = 0
    origin: Origin = Origin()
    # What it gave, if it is arithmetic on Python's numbers or reads a size.
    number: Number | None = None

    @property
    def writes(self) -> bool:
        return self.op.endswith("_") or "_." in self.op or "out" in self.kwargs

    def reads(self) -> list[str]:
        """The names among its arguments, and among those of the statements in its blocks."""
        return names_in([[item.args, item.kwargs] for item in statements_in([self])])

    def change_leaves(self, change: Callable[[Any], Any]) -> None:
        self.args, self.kwargs = map_leaves([self.args, self.kwargs], change)

    def json(self) -> Json:
        return {
            "results": self.results,
            "op": self.op,
            "args": map_leaves(self.args, encode),
            "kwargs": map_leaves(self.kwargs, encode),
            "spelling": self.spelling,
            "blocks": [[statement.json() for statement in block] for block in self.blocks],
        }


@dataclass
class Trace:
    # Each parameter's argument: a tensor's name or a number.
    arguments: dict[str, str | Number] = field(default_factory=dict)
    body: list[Statement] = field(default_factory=list)
    returns: list[Variable] = field(default_factory=list)
    # The modes that were in force where the function was called.
    modes: Modes = Modes()

    def leaves(self) -> list[Any]:
        arguments = [[item.args, item.kwargs] for item in statements_in(self.body)]
        return leaves_of([arguments, self.returns])

    def change_leaves(self, change: Callable[[Any], Any]) -> None:
        """In the order of `leaves`."""
        for statement in statements_in(self.body):
            statement.change_leaves(change)
        self.returns = map_leaves(self.returns, change)

    def work_on_copy(self, parameter: str, copy: str) -> None:
        self.change_leaves(renaming({parameter: copy}))
        clone = Statement("clone", [Variable((parameter,))], {}, "method", [copy], modes=self.modes)
        self.body.insert(0, clone)

    def drop_unused_numbers(self) -> None:
        read = set(names_in(self.returns))
        kept = []
        for statement in reversed(self.body):
            if statement.number is None or statement.results[0] in read:
                kept.append(statement)
                read.update(statement.reads())
        self.body = kept[::-1]


def statements_in(block: list[Statement]) -> Iterator[Statement]:
    """Those of the blocks within it too, in the order of the text."""
    for statement in block:
        yield statement
        for inner in statement.blocks:
            yield from statements_in(inner)


def renaming(new_names: Mapping[str, str]) -> Callable[[Any], Any]:
    def rename(leaf: Any) -> Any:
        renamed = [new_names[name] for name in names_in(leaf) if name in new_names]
        return Variable((renamed[0],)) if renamed else leaf

    return rename


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        return [map_leaves(item, change) for item in value]
    if isinstance(value, dict):
        return {key: map_leaves(item, change) for key, item in value.items()}
    return change(value)


def leaves_of(value: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(value, found.append)
    return found


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in leaves_of(value) if isinstance(leaf, torch.Tensor)]


def names_in(value: Any) -> list[str]:
    return [name for leaf in leaves_of(value) if isinstance(leaf, Variable) for name in leaf.names]


def encode(value: Any) -> Any:
    """An argument as the program format writes it."""
    if isinstance(value, Variable):
        return value.names[0]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return int(value)
    if isinstance(value, float):
        return {"float": _encode_float(value)}
    if isinstance(value, complex):
        return {"complex": [_encode_float(value.real), _encode_float(value.imag)]}
    if isinstance(value, str):
        return {"string": value}
    if isinstance(value, torch.dtype) and value in DTYPE_NAMES:
        return {"dtype": DTYPE_NAMES[value]}
    if isinstance(value, torch.memory_format):
        return {"memory_format": str(value).removeprefix("torch.")}
    raise UncapturableError(f"a program cannot hold the argument {value!r:.60}")


def _encode_float(value: float) -> float | str:
    text = repr(float(value))
    return float(value) if math.isfinite(value) and text != "-0.0" else text
