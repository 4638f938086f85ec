"""Holds one result to the bounds that replays of its step give."""

import math
from dataclasses import dataclass

import torch

from conformance_scripts.comparison.kernels import DOUBLE
from conformance_scripts.comparison.tensors import is_inexact

# How many times as far from the precise result as eager and every trial a right result may lie.
_MARGIN = 3
# A bound that is this large a part of the step's largest value would let anything pass.
_VAGUE = 0.25


@dataclass(frozen=True)
class Selection:
    """The elements of a large result that are looked at closely."""

    positions: torch.Tensor
    # Of those, the ones that were picked whatever their values, and so stand for the whole.
    is_typical: torch.Tensor
    # The share of the whole that needed a close look too, and for which there was no room.
    left_out: float


class Comparison:
    """One result, element by element. Tensors are given flat, and whole."""

    def __init__(
        self, eager: torch.Tensor, compiled: torch.Tensor, selection: Selection | None = None
    ) -> None:
        self.dtype = eager.dtype
        self.size = len(eager)
        self.selection = selection
        self.eager, self.compiled = self._select(eager), self._select(compiled)
        self._typical = selection.is_typical if selection else torch.ones_like(eager, dtype=bool)
        self.precise = self.eager
        self._epsilon = torch.finfo(self.dtype).eps if is_inexact(self.dtype) else 0.0
        self._agrees = self._is_near(self.eager)
        self._spread = torch.zeros(len(self.eager), dtype=torch.float64, device="cpu")
        # Elements that a trial has left undefined.
        self._unstable = torch.zeros_like(self._agrees)
        self._drift_spread = 0.0

    @property
    def tolerance(self) -> torch.Tensor:
        """How far from `precise` each element may lie."""
        return _MARGIN * self._spread + self._last_place(self.precise)

    @property
    def drift(self) -> float:
        """How much the whole is scaled. Rounding errors cancel in this; a wrong factor stays."""
        return self._drift_of(self.compiled)

    @property
    def drift_tolerance(self) -> float:
        return _MARGIN * self._drift_spread + self._epsilon

    def is_settled(self) -> bool:
        return not self._outside().any() and not self.drifts()

    def drifts(self) -> bool:
        return not self._agrees.all() and abs(self.drift) > self.drift_tolerance

    def wrong(self) -> torch.Tensor:
        return self._outside() & ~self._unstable

    def judged_share(self, scale: float) -> float:
        """`scale` is the largest value in the step."""
        vague = self._outside() | (self._spread * _MARGIN > _VAGUE * scale)
        unjudged = int((vague & ~self._agrees)[self._typical].sum()) / int(self._typical.sum())
        return max(0, 1 - unjudged - (self.selection.left_out if self.selection else 0))

    def total_size(self) -> float:
        """The sum of the magnitudes of eager's elements, estimated from the typical ones."""
        return float(self.eager[self._typical].abs().nanmean()) * self.size

    def position(self, index: int) -> int:
        """Where the selected element with this index lies in the whole result."""
        return int(self.selection.positions[index]) if self.selection else index

    def centre_on(self, precise: torch.Tensor) -> None:
        precise = self._select(precise)
        self.precise = torch.where(precise.isfinite(), precise, self.eager)
        self._widen(self.eager)
        # Where eager overflows on the way, a compiler that keeps more bits need not.
        self._agrees |= self._is_near(precise) & ~self.eager.isfinite()

    def admit(self, trial: torch.Tensor) -> None:
        trial = self._select(trial)
        self._widen(trial)
        self._unstable |= DOUBLE.widened(trial.to(self.dtype)).isfinite() != self.eager.isfinite()

    def admit_unknown_rounding(self, epsilon: float) -> None:
        if self._epsilon:
            self._spread = self._spread.maximum(rough_bound(self.eager, epsilon) / _MARGIN)
            self._drift_spread = max(self._drift_spread, _rough_error(epsilon) / _MARGIN)

    def admit_anything(self) -> None:
        self._unstable[:] = True

    def _select(self, values: torch.Tensor) -> torch.Tensor:
        return DOUBLE.widened(values[self.selection.positions] if self.selection else values)

    def _outside(self) -> torch.Tensor:
        return ~(self._agrees | (self._distance(self.compiled) <= self.tolerance))

    def _widen(self, values: torch.Tensor) -> None:
        self._spread = self._spread.maximum(_finite(self._distance(values)))
        self._drift_spread = max(self._drift_spread, abs(self._drift_of(values)))

    def _distance(self, values: torch.Tensor) -> torch.Tensor:
        if self._epsilon:
            return (values - self.precise).abs()
        return (values.double() - self.precise.double()).abs().maximum(values != self.precise)

    def _is_near(self, values: torch.Tensor) -> torch.Tensor:
        same = (self.compiled == values) | (self.compiled.isnan() & values.isnan())
        if not self._epsilon:
            return same
        return same | ((self.compiled - values).abs() <= self._last_place(values))

    def _last_place(self, values: torch.Tensor) -> torch.Tensor | float:
        return last_place(values, self.dtype) if self._epsilon else 0.0

    def _drift_of(self, values: torch.Tensor) -> float:
        usable = values.isfinite() & self.precise.isfinite() & ~self._unstable & self._typical
        precise = self.precise[usable]
        if not self._epsilon or not precise.any():
            return 0.0
        outward = torch.vdot(precise.sgn(), values[usable] - precise).real
        return float(outward / precise.abs().sum())


def last_place(values: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    limits = torch.finfo(dtype)
    # Kernels may flush float32's subnormal numbers.
    least = limits.tiny if limits.tiny < 1e-30 else limits.tiny * limits.eps
    return _finite(values.abs()).mul_(limits.eps).add_(least)


def rough_bound(values: torch.Tensor, epsilon: float) -> torch.Tensor:
    """For arithmetic that could not be run again: half of the digits must be right."""
    sizes = _finite(values.abs())
    return _rough_error(epsilon) * (sizes + sizes.mean())


def _rough_error(epsilon: float) -> float:
    return min(math.sqrt(epsilon), 4 * epsilon + 1e-4)


def _finite(values: torch.Tensor) -> torch.Tensor:
    return values.nan_to_num(0, 0, 0)
