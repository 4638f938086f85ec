"""Runs a step's tape again in double precision: once plainly, and then as a compiler might round.

This is Monte Carlo arithmetic. A stable kernel gives nearly the right result for nearly the right
operands, so both are moved at random, and eager's own error on those operands is added. An operator
that rounds nothing on the step's data, such as a copy or a comparison, is left alone.
"""

import contextlib
import math
import re
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_map_only, tree_unflatten

from conformance_scripts.comparison.tape import (
    Block,
    Mark,
    Operation,
    Tape,
    View,
    is_inexact,
    part_dtype,
)

# In epsilons of the precision that a kernel works in. Vector libraries promise a few. The rest is
# so that a few trials take both sides of any comparison that rounding can tip.
_KERNEL_ERROR = 16
# In roundings. 16-bit floats have too few digits for a margin like that one.
_STORING_ERROR = 1.5
# A compiler may add this many terms one after another, whose errors can all have the same sign.
_LONGEST_RUN = 4096
_NORMALISATIONS = re.compile("(batch|layer|group|rms)_norm|softmax")

Memory = dict[Block, torch.Tensor]


def replay(tape: Tape, noise: torch.Generator | None) -> dict[Any, torch.Tensor]:
    """The tape's marked results. The first replay must be the one without noise."""
    memory: Memory = {}
    results = {}
    with torch.no_grad(), torch._C._DisableAutocast():
        for part in [*sorted(tape.earlier, key=lambda earlier: earlier.index), tape]:
            for entry in part.entries:
                if not isinstance(entry, Mark):
                    _perform(entry, memory, noise)
                elif part is tape:
                    results[entry.key] = _read(entry.view, memory).cpu().clone()
    return results


def widened(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(_wide_dtype(tensor.dtype))


def _perform(operation: Operation, memory: Memory, noise: torch.Generator | None) -> None:
    views = [*operation.written.values(), *operation.results.values()]
    if "empty" in operation.function.__name__:
        for view in views:
            _read(view, memory).fill_(math.nan if is_inexact(view.dtype) else 0)
        return
    operands = [_operand(argument, memory) for argument in operation.arguments]
    if operation.rounds is None:
        operation.rounds = _rounds(operation, operands)
    if noise is not None and operation.rounds:
        values = _with_errors(operation, operands, views, noise)
    else:
        values = _precisely(operation, operands) or _natively(operation, operands)
    for view, value in zip(views, values, strict=True):
        if value.shape != view.sizes:
            raise RuntimeError("a size depends on how the data was rounded")
        _read(view, memory).copy_(value)


def _rounds(operation: Operation, operands: list[Any]) -> bool:
    """Double precision has nothing wider to be held against, so single stands in for it."""
    narrow = [
        operand.to(_narrow_dtype(argument.dtype)) if isinstance(operand, torch.Tensor) else operand
        for operand, argument in zip(operands, operation.arguments, strict=True)
    ]
    precise = _precisely(operation, tree_map_only(torch.Tensor, widened, narrow))
    if precise is None:
        return True
    try:
        with _default_dtype(torch.float32):
            natives = _run(operation, tree_map_only(torch.dtype, _narrow_dtype, narrow))
    except RuntimeError:
        return True
    return not all(
        native.shape == wide.shape and bool(((native == wide) | native.isnan()).all())
        for native, wide in zip(natives, precise, strict=True)
    )


def _with_errors(
    operation: Operation, operands: list[Any], views: list[View], noise: torch.Generator
) -> list[torch.Tensor]:
    tensors = [operand for operand in operands if isinstance(operand, torch.Tensor)]
    gain = _gain(operation, tensors, views)
    moved = [
        operand * (1 + gain * _working_epsilon(argument.dtype) * _uniform(operand, noise))
        if isinstance(operand, torch.Tensor) and is_inexact(operand.dtype)
        else operand
        for operand, argument in zip(operands, operation.arguments, strict=True)
    ]
    natives = _natively(operation, moved)
    values = _precisely(operation, moved) or natives
    unmoved = (_precisely(operation, operands) if _normalises(operation) else None) or values
    results = []
    for view, native, value, origin in zip(views, natives, values, unmoved, strict=True):
        if not (is_inexact(view.dtype) and value.numel()):
            results.append(value)
            continue
        working, stored = _working_epsilon(view.dtype), torch.finfo(view.dtype).eps
        scale = gain * value.abs() + _hidden_terms(operation, tensors, value)
        error = working * scale * _uniform(value, noise) + _storing_error(value, view.dtype, noise)
        # Equal elements get equal errors, and the error of a mean that is subtracted shifts a
        # whole row by as much as moving one operand would. These do not cancel in a later sum.
        own = (native - value) * (_KERNEL_ERROR / 4 if stored == working else 1)
        for size in (own, gain * working * value, 2 * (value - origin).abs()):
            error += size * _uniform(value.sum(), noise)
        results.append(torch.where(error.isfinite(), value + error, value))
    return results


def _storing_error(value: torch.Tensor, dtype: torch.dtype, noise: torch.Generator) -> torch.Tensor:
    """Of rounding to a grid that is stretched at random, so that equal values err alike."""
    stretch = 1 - float(torch.rand((), generator=noise, device="cpu")) / 2
    return _STORING_ERROR * (widened((value * stretch).to(dtype)) / stretch - value)


def _gain(operation: Operation, tensors: list[torch.Tensor], views: list[View]) -> float:
    """How many epsilons the operator may be off by, which grows with the length of its sums."""
    largest = max((tensor.numel() for tensor in tensors), default=1)
    terms = largest / min(filter(None, (math.prod(view.sizes) for view in views)), default=1)
    if _normalises(operation):
        terms = max(terms, *tensors[0].shape, 1)
    return _KERNEL_ERROR + max(math.sqrt(terms), min(terms, _LONGEST_RUN) / 16)


def _normalises(operation: Operation) -> bool:
    """Whether it sums along an axis, and then works that sum into each element."""
    return bool(_NORMALISATIONS.search(operation.function.__name__))


def _hidden_terms(operation: Operation, tensors: list[torch.Tensor], value: torch.Tensor) -> Any:
    """The size of terms that cancel in the usual formula, and that no operand shows."""
    name = operation.function.overloadpacket.__name__.removesuffix("_")
    # Vector libraries compute erf as 1 - p(x) exp(-x^2) (Abramowitz and Stegun, 7.1.26). That is no
    # excuse for fewer than three digits in the largest result.
    if name in ("erf", "erfc"):
        return 4 * (2000 * value.abs().nan_to_num(0).max()).clamp(max=1)
    if name in ("gelu", "gelu_backward"):
        return 4 * tensors[0].abs()
    # Each element of a range is a sum of terms as large as its ends.
    return 4 * value.abs().max() if name in ("arange", "linspace") else 0


def _natively(operation: Operation, operands: list[Any]) -> list[torch.Tensor]:
    narrow = [
        operand.to(argument.dtype) if isinstance(operand, torch.Tensor) else operand
        for operand, argument in zip(operands, operation.arguments, strict=True)
    ]
    return _run(operation, narrow)


def _precisely(operation: Operation, operands: list[Any]) -> list[torch.Tensor] | None:
    """None if there is no such kernel. Random numbers depend on the dtype that is asked for."""
    if operation.generator is not None:
        return None
    try:
        with _default_dtype(torch.float64):
            return _run(operation, tree_map_only(torch.dtype, _wide_dtype, operands))
    except RuntimeError:
        return None


def _run(operation: Operation, operands: list[Any]) -> list[torch.Tensor]:
    operands = [
        operand.clone() if position in operation.written else operand
        for position, operand in enumerate(operands)
    ]
    args, kwargs = tree_unflatten(operands, operation.structure)
    with _drawing_again(operation), torch.set_grad_enabled(operation.grad_enabled):
        outputs = tree_flatten(operation.function(*args, **kwargs))[0]
    values = [operands[position] for position in operation.written]
    return [widened(value) for value in values + [outputs[place] for place in operation.results]]


def _operand(argument: Any, memory: Memory) -> Any:
    if isinstance(argument, View):
        return _read(argument, memory)
    return widened(argument) if isinstance(argument, torch.Tensor) else argument


def _read(view: View, memory: Memory) -> torch.Tensor:
    block = view.block
    if block not in memory:
        memory[block] = torch.zeros(
            block.count, dtype=_wide_dtype(block.dtype), device=block.device
        )
        if block.initial is not None:
            memory[block][: len(block.initial)] = block.initial
    flat = memory[block]
    if part_dtype(view.dtype) != block.dtype:
        flat = widened(flat.to(block.dtype).view(part_dtype(view.dtype)))
    if view.dtype.is_complex:
        flat = torch.view_as_complex(flat[: len(flat) // 2 * 2].view(-1, 2))
    tensor = flat.as_strided(view.sizes, view.strides, view.offset)
    tensor = tensor.conj() if view.conj else tensor
    return torch._neg_view(tensor) if view.neg else tensor


def _uniform(like: torch.Tensor, noise: torch.Generator) -> torch.Tensor:
    """From -1 to 1, in each part."""
    draws = torch.empty(like.shape, dtype=like.dtype, device="cpu").uniform_(-1, 1, generator=noise)
    return draws.to(like.device)


def _wide_dtype(dtype: torch.dtype) -> torch.dtype:
    if not is_inexact(dtype):
        return dtype
    return torch.complex128 if dtype.is_complex else torch.float64


def _narrow_dtype(dtype: torch.dtype) -> torch.dtype:
    return {torch.float64: torch.float32, torch.complex128: torch.complex64}.get(dtype, dtype)


def _working_epsilon(dtype: torch.dtype) -> float:
    """Kernels compute on 16-bit floats in float32."""
    return float(min(torch.finfo(dtype).eps, torch.finfo(torch.float32).eps))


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
