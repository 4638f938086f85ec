"""Gives an operator's results the errors that a correct kernel might make.

This is Monte Carlo arithmetic. A stable kernel gives nearly the right result for nearly the right
operands, so both are moved at random, and eager's own error on those operands is added. An operator
that rounds nothing on the step's data, such as a copy or a comparison, is left alone.
"""

import math
import re
from typing import Any

import torch

from conformance_scripts.comparison.kernels import SINGLE, Precision, rounds
from conformance_scripts.comparison.tape import Operation, View
from conformance_scripts.comparison.tensors import Copy, is_inexact

# In epsilons of the precision that a kernel works in. Vector libraries promise a few. The rest is
# so that a few trials take both sides of any comparison that rounding can tip.
_KERNEL_ERROR = 16
# In roundings. 16-bit floats have too few digits for a margin like that one.
_STORING_ERROR = 1.5
# A compiler may add this many terms one after another, whose errors can all have the same sign.
_LONGEST_RUN = 4096
_NORMALISATIONS = re.compile("(batch|layer|group|rms)_norm|softmax")
_PRODUCTS = re.compile(r"(add|b|badd|addb)?mm|convolution(_backward)?")


class Rounding:
    def __init__(self, precision: Precision) -> None:
        self._precision = precision
        self._noise = torch.Generator().manual_seed(0)
        self._seen_rounding: set[Any] = set()

    def results(
        self, operation: Operation, operands: list[Any], with_errors: bool
    ) -> list[torch.Tensor]:
        if operation.rounds is None:
            operation.rounds = self._rounds(operation, operands)
        if with_errors and operation.rounds:
            return self._with_errors(operation, operands)
        precision = self._precision
        return precision.precisely(operation, operands) or precision.natively(operation, operands)

    def _rounds(self, operation: Operation, operands: list[Any]) -> bool:
        """To find out takes double precision, so a heavy step does that once for each operator."""
        function = operation.function
        if self._precision is SINGLE and (
            function in self._seen_rounding or _is_product(operation)
        ):
            return True
        if answer := rounds(operation, operands):
            self._seen_rounding.add(function)
        return answer

    def _with_errors(self, operation: Operation, operands: list[Any]) -> list[torch.Tensor]:
        precision, views = self._precision, operation.targets
        tensors = [operand for operand in operands if isinstance(operand, torch.Tensor)]
        gain = _gain(operation, tensors, views)
        # Moving one factor moves every term of a product, so the weights can stay.
        spared = None
        if precision is SINGLE and _is_product(operation):
            spared = max(tensors, key=torch.numel)
        moved = [
            operand * self._uniform(operand, gain * _working_epsilon(argument.dtype)).add_(1)
            if isinstance(operand, torch.Tensor)
            and is_inexact(operand.dtype)
            and operand is not spared
            else operand
            for operand, argument in zip(operands, operation.arguments, strict=True)
        ]
        natives = values = precision.natively(operation, moved)
        dtypes = [
            item.dtype for item in (*views, *operation.arguments) if isinstance(item, View | Copy)
        ]
        if any(precision.wide(dtype) != dtype for dtype in dtypes):
            values = precision.precisely(operation, moved) or natives
        unmoved = precision.precisely(operation, operands) if _normalises(operation) else None
        results = []
        for view, native, value, origin in zip(
            views, natives, values, unmoved or values, strict=True
        ):
            if not (is_inexact(view.dtype) and value.numel()):
                results.append(value)
                continue
            working, stored = _working_epsilon(view.dtype), torch.finfo(view.dtype).eps
            error = self._uniform(value, working)
            error *= value.abs().mul_(gain).add_(_hidden_terms(operation, tensors, value))
            # Equal elements get equal errors, and the error of a mean that is subtracted shifts a
            # whole row by as much as moving one operand would. These do not cancel in a later sum.
            shared = value.new_empty(())
            error.addcmul_(value, self._uniform(shared, gain * working))
            if value.dtype != view.dtype:
                error += self._storing_error(value, view.dtype)
            if native is not value:
                reach = _KERNEL_ERROR / 4 if stored == working else 1
                error.addcmul_(native - value, self._uniform(shared, reach))
            if origin is not value:
                error += (value - origin).abs() * self._uniform(shared, 2)
            results.append(error.nan_to_num_(0, 0, 0).add_(value))
        return results

    def _storing_error(self, value: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
        """Of rounding to a grid that is stretched at random, so that equal values err alike."""
        stretch = 1 - float(torch.rand((), generator=self._noise, device="cpu")) / 2
        return _STORING_ERROR * ((value * stretch).to(dtype).to(value.dtype) / stretch - value)

    def _uniform(self, like: torch.Tensor, reach: float) -> torch.Tensor:
        """From `-reach` to `reach`, in each part."""
        draws = torch.empty(like.shape, dtype=like.dtype, device="cpu")
        return draws.uniform_(-reach, reach, generator=self._noise).to(like.device)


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


def _is_product(operation: Operation) -> bool:
    return bool(_PRODUCTS.fullmatch(operation.function.overloadpacket.__name__))


def _working_epsilon(dtype: torch.dtype) -> float:
    """Kernels compute on 16-bit floats in float32."""
    return float(min(torch.finfo(dtype).eps, torch.finfo(torch.float32).eps))
