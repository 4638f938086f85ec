"""The embedded compiler, as module.cpp binds it."""

from collections.abc import Mapping, Sequence
from typing import Any

class Unsupported(Exception): ...

class Variable:
    name: str
    def __init__(self, name: str) -> None: ...

class Statement:
    """As in docs/format.md. Raises Unsupported for an argument that no statement can have."""

    def __init__(
        self, results: Sequence[str], op: str, arguments: list[Any], keywords: dict[str, Any]
    ) -> None: ...

class Piece:
    """`eager(reason, operands)` makes the calls that compiled code cannot.

    `eager.gradients(operands, cotangents)` does so for a backward.
    """

    def __init__(
        self,
        parameters: Sequence[str],
        body: Sequence[Statement],
        returns: Sequence[str],
        device: str,
        switches: Mapping[str, str],
        eager: Any,
    ) -> None: ...
    def run(self, *operands: Any) -> tuple[Any, ...]: ...

def has_lowering(op: str) -> bool: ...
def obstacle(
    parameters: Sequence[str],
    body: Sequence[Statement],
    returns: Sequence[str],
    operands: list[Any],
) -> str | None:
    """A tensor is given as its dtype, sizes, strides, conj bit, neg bit and requires_grad."""

def stages() -> list[str]: ...
def check_options(switches: Mapping[str, str]) -> None: ...
