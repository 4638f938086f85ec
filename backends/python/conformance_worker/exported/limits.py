"""What torch.export says that it cannot do, whichever compiler follows it."""

import re
from typing import Any

import torch

from conformance_worker.exported.function import Function, state_of
from conformance_worker.failures import declared_limitation

_PHRASES = re.compile("Mutating module attribute|is mutated in the forward method")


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
