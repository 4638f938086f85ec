"""What differs between a step of the compiled run and the same step in eager."""

import cmath
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from conformance_scripts.comparison.bounds import Comparison, settle
from conformance_scripts.comparison.reach import Place, Values
from conformance_scripts.comparison.record import GradientKey, Record, Step, Stored, describe, plain
from conformance_scripts.comparison.tape import Tape, is_inexact

_MISSING = object()


@dataclass(frozen=True)
class Difference:
    text: str
    # A Python expression that has another value in eager, by more than `tolerance` if it is a
    # number. Of a gradient, `gradient` is that gradient.
    probe: str
    tolerance: float = 0
    gradient: GradientKey | None = None


@dataclass(frozen=True)
class _Result:
    role: str
    place: Place
    gradient: GradientKey | None = None

    @property
    def name(self) -> str:
        if self.gradient is not None:
            return f"the gradient of {self.place.name}"
        return self.place.name if self.role == "output" else f"what is left in {self.place.name}"

    def differs(self, text: str, probe: str = "{}", tolerance: float = 0) -> Difference:
        path = "gradient" if self.gradient else self.place.path
        return Difference(f"{self.name} {text}", probe.format(path), tolerance, self.gradient)


class StepComparison:
    """`left` and `gradients` are what eager's step gave, and `watched` what both looked out for."""

    def __init__(
        self,
        record: Record,
        compiled: Step,
        eager: Step,
        left: Values,
        gradients: dict[GradientKey, torch.Tensor],
        watched: set[GradientKey],
    ) -> None:
        self.differences: list[Difference] = []
        self._record = record
        self._shares: dict[_Result, float] = {}
        self._comparisons: dict[Any, tuple[_Result, Comparison]] = {}
        self._scale = 0.0
        self._has_gradients = "gradients" not in compiled.unpromised
        for result, ours, theirs in _results(compiled, eager, left, gradients, watched):
            self._compare(result, ours, theirs)
        overlaps = () if "aliases" in compiled.unpromised else compiled.overlaps ^ eager.overlaps
        for pair in sorted(overlaps):
            if all(place in left and place in compiled.after for place in pair):
                self.differences.append(_overlap(*pair, pair in compiled.overlaps))

    def judge_values(self, tape: Tape, given: Values, progress: Callable[[], None]) -> None:
        if not self._comparisons:
            return
        settle({key: pair[1] for key, pair in self._comparisons.items()}, tape, progress)
        scale = max([self._scale, *map(_largest, given.values())])
        found = []
        for result, comparison in self._comparisons.values():
            self._shares[result] = comparison.judged_share(scale)
            if comparison.wrong().any():
                found.append(_wrong_elements(result, comparison))
            elif comparison.drifts():
                found.append(_wrong_scale(result, comparison))
        self.differences[:0] = found

    def shares(self) -> Iterator[tuple[str, str, float]]:
        """Each result's role, its name, and the share of its elements that was compared."""
        return ((result.role, result.place.name, share) for result, share in self._shares.items())

    def _compare(self, result: _Result, eager: Any, compiled: Any) -> None:
        ours = describe(eager)
        self._shares[result] = 1
        self._scale = max(self._scale, _largest(eager))
        if result.gradient is not None:
            # Autograd takes a gradient that does not exist for zeros.
            known = ours if isinstance(ours, Stored) else compiled
            zeros = torch.zeros(known.shape, dtype=known.dtype, device="cpu")
            eager = eager if isinstance(ours, Stored) else zeros
            ours = describe(eager)
            compiled = compiled if isinstance(compiled, Stored) else self._record.store(zeros)
        if isinstance(ours, Stored) and isinstance(compiled, Stored):
            self._compare_tensors(result, eager, ours, compiled)
        elif type(ours) is type(compiled) and isinstance(ours, float | complex):
            if not (ours == compiled or (cmath.isnan(ours) and cmath.isnan(compiled))):
                dtype = torch.float64 if isinstance(ours, float) else torch.complex128
                pair = torch.tensor([ours, compiled], dtype=dtype, device="cpu")
                self._comparisons[result.place] = (result, Comparison(*pair))
        elif ours != compiled or type(ours) is not type(compiled):
            if isinstance(ours, str) and any(map(str.isdigit, ours)):
                # A number that has been printed cannot be given a bound.
                self._shares[result] = 0
            else:
                text = f"is {_words(compiled)}, and in eager {_words(ours)}"
                self.differences.append(result.differs(text))

    def _compare_tensors(
        self, result: _Result, tensor: torch.Tensor, eager: Stored, compiled: Stored
    ) -> None:
        if not (eager.digest and compiled.digest):
            self._shares[result] = 0
            return
        checks_flag = self._has_gradients and not result.gradient
        for name in ("dtype", "shape", "requires_grad")[: 3 if checks_flag else 2]:
            ours, theirs = getattr(eager, name), getattr(compiled, name)
            if ours != theirs:
                text = f"has {name} {theirs}, and in eager {ours}"
                self.differences.append(result.differs(text, f"{{}}.{name}"))
                return
        if eager.digest != compiled.digest:
            comparison = Comparison(plain(tensor), self._record.load(compiled))
            self._comparisons[result.gradient or result.place] = (result, comparison)


def _results(
    compiled: Step,
    eager: Step,
    left: Values,
    gradients: dict[GradientKey, torch.Tensor],
    watched: set[GradientKey],
) -> Iterator[tuple[_Result, Any, Any]]:
    """Each output, each gradient, and whatever either run has changed: eager's, and the other."""
    for place in {**left, **compiled.after}:
        ours, theirs = left.get(place, _MISSING), compiled.after.get(place, _MISSING)
        before = compiled.before.get(place, _MISSING)
        if place.is_output:
            yield _Result("output", place), ours, theirs
        elif _same(eager.before.get(place, _MISSING), before) and _is_written(
            place, before, describe(ours), theirs
        ):
            yield _Result("input", place), ours, theirs
    for key in {**gradients, **compiled.gradients}:
        if key._replace(visit=0) in watched:
            result = _Result("gradient", key.place, key)
            yield result, gradients.get(key), compiled.gradients.get(key)


def _is_written(place: Place, before: Any, eager: Any, compiled: Any) -> bool:
    if _same(before, eager) and _same(before, compiled):
        return False
    values = (eager, compiled)
    # Libraries fill private caches in eager alone.
    if place.is_private and _MISSING in values:
        return False
    if place.is_previous_output:
        return all(isinstance(value, Stored) and value.digest for value in values)
    # A float that both have changed may be the time of day.
    return before in values or not all(isinstance(value, float) for value in values)


def _same(left: Any, right: Any) -> bool:
    """Also of two NaNs."""
    return repr(left) == repr(right)


def _wrong_elements(result: _Result, comparison: Comparison) -> Difference:
    wrong = comparison.wrong()
    gaps = (comparison.compiled.cdouble() - comparison.eager.cdouble()).abs()
    worst = int(gaps.nan_to_num(torch.inf).clamp(min=1e-300).where(wrong, 0).argmax())
    compiled, eager = comparison.compiled[worst].item(), comparison.eager[worst].item()
    tolerance = float(comparison.tolerance[worst])
    is_single = is_inexact(comparison.dtype) and torch.finfo(comparison.dtype).eps > 1e-10
    digits = ".9g" if is_single else ""
    text = (
        f"is wrong in {int(wrong.sum())} of {len(wrong)} elements: element {worst} is "
        f"{compiled:{digits}}, and in eager {eager:{digits}}, "
        f"where rounding explains {tolerance:.2g}"
    )
    # The bound is around the precise result, of which a reproducer knows nothing.
    margin = min(tolerance, float(gaps[worst].nan_to_num(torch.inf)) / 2)
    return result.differs(text, f"torch.as_tensor({{}}).flatten()[{worst}].item()", margin)


def _wrong_scale(result: _Result, comparison: Comparison) -> Difference:
    text = (
        f"is off by {comparison.drift:+.2g} of its size throughout, where rounding explains "
        f"{comparison.drift_tolerance:.2g}"
    )
    margin = float(comparison.eager.abs().nansum()) * abs(comparison.drift) / 2
    return result.differs(text, "{}.cdouble().abs().nansum().item()", margin)


def _overlap(output: Place, other: Place, when_compiled: bool) -> Difference:
    verbs = ("shares", "does not") if when_compiled else ("shares no", "does")
    text = f"{output.name} {verbs[0]} memory with {other.name}, and in eager it {verbs[1]}"
    addresses = (f"{place.path}.untyped_storage().data_ptr()" for place in (output, other))
    return Difference(text, " == ".join(addresses))


def _largest(value: Any) -> float:
    if isinstance(value, torch.Tensor) and describe(value).digest and value.numel():
        elements = plain(value)
        sizes = elements.abs() if elements.is_complex() else elements.float().abs()
        return float(sizes.nan_to_num(0, 0, 0).max())
    return 0.0


def _words(value: Any) -> str:
    if isinstance(value, Stored):
        return "a tensor"
    return "missing" if value is _MISSING else f"{value!r:.60}"
