"""What torch.export says that it cannot do, whichever compiler follows it."""

import re
from collections.abc import Callable
from typing import Any

import torch
from torch.utils import _pytree as pytree

from conformance_worker.exported.function import Function, state_of
from conformance_worker.failures import declared_limitation

_PHRASES = re.compile(
    "Mutating module attribute|is mutated in the forward method|an exported program cannot return"
    "|item NYI for"
)


def refusal_by_export(error: BaseException) -> str | None:
    if type(error).__name__ == "GuardOnDataDependentSymNode":
        return "torch.export cannot trace a branch or a size that depends on data"
    if _PHRASES.search(line := str(error).strip().partition("\n")[0]):
        return f"torch.export declines the program: {line}"
    return declared_limitation(error, fullgraph=True)


class StateWatch:
    """Wraps functions that run eagerly. An exported program keeps a copy of their state."""

    def __init__(self) -> None:
        self.saw_change = False

    def __call__(self, function: Function) -> Function:
        def snapshot() -> str:
            return repr((state_of(function), torch.is_grad_enabled()))

        def watched(*arguments: Any) -> Any:
            before = snapshot()
            results = function(*arguments)
            self.saw_change |= snapshot() != before
            return results

        return watched


class ValueWatch(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Wraps functions that run eagerly, and keeps the first objection to one of their tensors."""

    def __init__(self, objection: Callable[[torch.Tensor], str | None]) -> None:
        self._objection = objection
        self.reason: str | None = None

    def wrap(self, function: Function) -> Function:
        def watched(*arguments: Any) -> Any:
            self._inspect(arguments)
            with self:
                results = function(*arguments)
            return self._inspect(results)

        return watched

    def __torch_function__(
        self, function: Function, _: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return self._inspect(function(*self._inspect(args), **kwargs or {}))

    def _inspect(self, values: Any) -> Any:
        for tensor in filter(torch.is_tensor, pytree.tree_leaves(values)):
            self.reason = self.reason or self._objection(tensor)
        return values
