"""What torch.export says that it cannot do, whichever compiler follows it."""

import contextlib
import re
import traceback
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
from torch._subclasses.fake_tensor import DataDependentOutputException, DynamicOutputShapeException
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torch.utils import _pytree as pytree

from conformance_worker.execution import SOURCE_FILE
from conformance_worker.exported.function import Function, export_call, state_of
from conformance_worker.failures import declared_limitation

_WITHOUT_DATA = DataDependentOutputException, DynamicOutputShapeException
_PHRASES = re.compile(
    "Mutating module attribute|is mutated in the forward method|an exported program cannot return"
    "|item NYI for"
)


def refusal_by_export(error: BaseException) -> str | None:
    # From a compiler that was given a whole program, these are its own failures.
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    lacks_data = isinstance(error, _WITHOUT_DATA) and export_call.__code__ in codes
    if lacks_data or isinstance(error, GuardOnDataDependentSymNode):
        return "torch.export cannot trace a branch or a size that depends on data"
    if _PHRASES.search(line := str(error).strip().partition("\n")[0]):
        return f"torch.export declines the program: {line}"
    return declared_limitation(error, fullgraph=True)


@contextlib.contextmanager
def caught_refusals() -> Iterator[list[BaseException]]:
    """Afterwards the list has those that the program caught, so that its handler was exported."""
    errors: list[BaseException] = []
    initialise = GuardOnDataDependentSymNode.__init__

    def note(error: BaseException, *arguments: Any, **keywords: Any) -> None:
        initialise(error, *arguments, **keywords)
        errors.append(error)

    def is_caught(error: BaseException) -> bool:
        place = error.__traceback__
        return place is not None and place.tb_frame.f_code.co_filename == SOURCE_FILE

    with mock.patch.object(GuardOnDataDependentSymNode, "__init__", note):
        yield errors
    errors[:] = filter(is_caught, errors)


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
