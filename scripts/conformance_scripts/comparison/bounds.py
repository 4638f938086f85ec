"""Decides whether rounding can explain how a step's results differ from eager's."""

import math
from collections.abc import Callable
from typing import Any

import torch

from conformance_scripts.comparison.rounding import replay, widened
from conformance_scripts.comparison.tape import Tape, is_inexact

# The most replays with noise. Each can only widen a bound, so they end once all lies within it.
_MAX_TRIALS = 32
# How many times as far from the precise result as eager and every trial a right result may lie.
_MARGIN = 3
# A bound that is this large a part of the step's largest value would let anything pass.
_VAGUE = 0.25


class Comparison:
    """One result, element by element."""

    def __init__(self, eager: torch.Tensor, compiled: torch.Tensor) -> None:
        self.dtype = eager.dtype
        self.eager = widened(eager).flatten()
        self.compiled = widened(compiled).flatten()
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
        return 1 - float((vague & ~self._agrees).sum()) / max(1, len(self.eager))

    def centre_on(self, precise: torch.Tensor) -> None:
        self.precise = torch.where(precise.flatten().isfinite(), precise.flatten(), self.eager)
        self._widen(self.eager)
        # Where eager overflows on the way, a compiler that keeps more bits need not.
        self._agrees |= self._is_near(precise.flatten()) & ~self.eager.isfinite()

    def admit(self, trial: torch.Tensor) -> None:
        trial = trial.flatten()
        self._widen(trial)
        self._unstable |= widened(trial.to(self.dtype)).isfinite() != self.eager.isfinite()

    def admit_unknown_rounding(self, epsilon: float) -> None:
        """For arithmetic that could not be run again: half of the digits must be right."""
        if self._epsilon:
            error = min(math.sqrt(epsilon), 4 * epsilon + 1e-4) / _MARGIN
            sizes = _finite(self.eager.abs())
            self._spread = self._spread.maximum(error * (sizes + sizes.mean()))
            self._drift_spread = max(self._drift_spread, error)

    def admit_anything(self) -> None:
        self._unstable[:] = True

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
        if not self._epsilon:
            return 0.0
        # Kernels may flush float32's subnormal numbers.
        tiny = torch.finfo(self.dtype).tiny
        least = tiny if tiny < 1e-30 else tiny * self._epsilon
        return self._epsilon * _finite(values.abs()) + least

    def _drift_of(self, values: torch.Tensor) -> float:
        usable = values.isfinite() & self.precise.isfinite() & ~self._unstable
        precise = self.precise[usable]
        if not self._epsilon or not precise.any():
            return 0.0
        outward = torch.vdot(precise.sgn(), values[usable] - precise).real
        return float(outward / precise.abs().sum())


def settle(comparisons: dict[Any, Comparison], tape: Tape, progress: Callable[[], None]) -> None:
    """Widens each bound until its result lies within it, or as far as rounding can."""
    pending = {key: item for key, item in comparisons.items() if not item.is_settled()}
    if not pending:
        return
    precise = _try_replay(tape, None) or {}
    is_whole = all(part.is_whole for part in (tape, *tape.earlier))
    for key, comparison in pending.items():
        if key in precise:
            comparison.centre_on(precise[key])
        if key not in precise or not is_whole:
            comparison.admit_unknown_rounding(max(p.epsilon for p in (tape, *tape.earlier)))
    noise = torch.Generator().manual_seed(0)
    for _ in range(_MAX_TRIALS):
        pending = {key: item for key, item in pending.items() if not item.is_settled()}
        if not pending.keys() & precise.keys():
            return
        progress()
        trial = _try_replay(tape, noise)
        for key in pending.keys() & precise.keys():
            if trial is None:
                pending[key].admit_anything()
            else:
                pending[key].admit(trial[key])


def _try_replay(tape: Tape, noise: torch.Generator | None) -> dict[Any, torch.Tensor] | None:
    """Other rounding can lead to an index that is out of range, or to a singular matrix."""
    try:
        return replay(tape, noise)
    except Exception:
        return None


def _finite(values: torch.Tensor) -> torch.Tensor:
    return values.nan_to_num(0, 0, 0)
