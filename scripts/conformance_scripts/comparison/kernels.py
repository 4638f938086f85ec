"""Runs one operator of a tape again, in its own precision or in a wider one."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_map_only, tree_unflatten

from conformance_scripts.comparison.tape import Operation
from conformance_scripts.comparison.tensors import is_inexact


@dataclass(frozen=True)
class Precision:
    """The least that floats are computed in."""

    real: torch.dtype
    complex: torch.dtype

    def wide(self, dtype: torch.dtype) -> torch.dtype:
        if not is_inexact(dtype) or dtype in (torch.float64, torch.complex128):
            return dtype
        return self.complex if dtype.is_complex else self.real

    def widened(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.to(self.wide(tensor.dtype))

    def precisely(self, operation: Operation, operands: list[Any]) -> list[torch.Tensor] | None:
        """None if there is no such kernel. Random numbers depend on the dtype that is asked for."""
        if operation.generator is not None:
            return None
        try:
            with _default_dtype(self.wide(torch.get_default_dtype())):
                return self._run(operation, tree_map_only(torch.dtype, self.wide, operands))
        except RuntimeError:
            return None

    def natively(self, operation: Operation, operands: list[Any]) -> list[torch.Tensor]:
        narrow = [
            operand.to(argument.dtype) if isinstance(operand, torch.Tensor) else operand
            for operand, argument in zip(operands, operation.arguments, strict=True)
        ]
        return self._run(operation, narrow)

    def _run(self, operation: Operation, operands: list[Any]) -> list[torch.Tensor]:
        return [self.widened(value) for value in _run(operation, operands)]


SINGLE = Precision(torch.float32, torch.complex64)
DOUBLE = Precision(torch.float64, torch.complex128)


def rounds(operation: Operation, operands: list[Any]) -> bool:
    """Double precision has nothing wider to be held against, so single stands in for it."""
    narrow = [
        operand.to(_narrow_dtype(argument.dtype)) if isinstance(operand, torch.Tensor) else operand
        for operand, argument in zip(operands, operation.arguments, strict=True)
    ]
    precise = DOUBLE.precisely(operation, tree_map_only(torch.Tensor, DOUBLE.widened, narrow))
    if precise is None:
        return True
    try:
        with _default_dtype(torch.float32):
            natives = _run(operation, tree_map_only(torch.dtype, _narrow_dtype, narrow))
    except RuntimeError:
        return True
    return not all(
        native.shape == wide.shape and bool(((native == wide) | native.isnan()).all())
        for native, wide in zip(map(DOUBLE.widened, natives), precise, strict=True)
    )


def _run(operation: Operation, operands: list[Any]) -> list[torch.Tensor]:
    operands = [
        operand.clone() if position in operation.written else operand
        for position, operand in enumerate(operands)
    ]
    args, kwargs = tree_unflatten(operands, operation.structure)
    with _drawing_again(operation), torch.set_grad_enabled(operation.grad_enabled):
        outputs = tree_flatten(operation.function(*args, **kwargs))[0]
    values = [operands[position] for position in operation.written]
    return values + [outputs[place] for place in operation.results]


def _narrow_dtype(dtype: torch.dtype) -> torch.dtype:
    return {torch.float64: torch.float32, torch.complex128: torch.complex64}.get(dtype, dtype)


@contextlib.contextmanager
def _default_dtype(dtype: torch.dtype) -> Iterator[None]:
    usual = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(usual)


@contextlib.contextmanager
def _drawing_again(operation: Operation) -> Iterator[None]:
    with contextlib.ExitStack() as restore:
        if operation.generator is not None:
            generator, state = operation.generator
            restore.callback(generator.set_state, generator.get_state())
            generator.set_state(state)
        yield
