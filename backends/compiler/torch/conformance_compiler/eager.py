"""A piece as the operators that it was made from, for the calls that compiled code cannot make."""

from collections.abc import Callable
from typing import Any

import torch

from conformance_compiler.settings import Settings


class EagerPiece:
    def __init__(self, function: Callable[..., Any], names: list[str], settings: Settings) -> None:
        self._function = function
        self._names = names
        self._settings = settings

    def __call__(self, reason: str, operands: tuple[Any, ...]) -> Any:
        # If the program is at fault, this raises what its author would expect.
        results = self._function(*operands)
        for name in self._names:
            self._settings.leave_to_eager(name, reason)
        return results

    def gradients(self, operands: tuple[Any, ...], cotangents: tuple[Any, ...]) -> list[Any]:
        with torch.enable_grad(), torch._C._DisableAutocast():
            # One operand may come from another, and a view stops its gradient from counting twice.
            views = {
                position: operand.view_as(operand)
                for position, operand in enumerate(operands)
                if getattr(operand, "requires_grad", False)
            }
            results = self._function(*(views.get(*each) for each in enumerate(operands)))
        given = [position for position, each in enumerate(cotangents) if each is not None]
        found = torch.autograd.grad(
            [results[position] for position in given],
            [*views.values()],
            [cotangents[position] for position in given],
            create_graph=torch.is_grad_enabled(),
            allow_unused=True,
        )
        by_position = dict(zip(views, found, strict=True))
        return [by_position.get(position) for position in range(len(operands))]
