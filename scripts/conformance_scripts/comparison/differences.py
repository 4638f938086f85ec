"""What differs between a step of the compiled run and the same step in eager."""

import cmath
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from conformance_scripts.comparison.bounds import Comparison
from conformance_scripts.comparison.kernels import SINGLE
from conformance_scripts.comparison.reach import Place, Values
from conformance_scripts.comparison.record import GradientKey, Record, Step, Stored, describe
from conformance_scripts.comparison.settling import Pair, settle
from conformance_scripts.comparison.tape import Tape
from conformance_scripts.comparison.tensors import Copy, is_inexact, plain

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
    def key(self) -> GradientKey | Place:
        """What it is marked with on the tape."""
        return self.gradient or self.place

    @property
    def name(self) -> str:
        if self.gradient is not None:
            return f"the gradient of {self.place.name}"
        return self.place.name if self.role == "output" else f"what is left in {self.place.name}"

    def differs(self, text: str, probe: str = "{}", tolerance: float = 0) -> Difference:
        path = "gradient" if self.gradient else self.place.path
        return Difference(f"{self.name} {text}", probe.format(path), tolerance, self.gradient)


class StepComparison:
    """`watched` has the gradients that both runs looked out for."""

    def __init__(
        self,
        record: Record,
        compiled: Step,
        eager: Step,
        left: Values,
        gradients: dict[GradientKey, Copy],
        watched: set[GradientKey],
    ) -> None:
        self.differences: list[Difference] = []
        self._record = record
        self._left, self._gradients = left, gradients
        self._shares: dict[_Result, float] = {}
        self._pairs: dict[_Result, Pair] = {}
        self._scale: float | None = None
        self._has_gradients = "gradients" not in compiled.unpromised
        for result, ours, theirs in _results(compiled, eager, watched):
            self._compare(result, ours, theirs)
        overlaps = () if "aliases" in compiled.unpromised else compiled.overlaps ^ eager.overlaps
        for pair in sorted(overlaps):
            if all(place in left and place in compiled.after for place in pair):
                self.differences.append(_overlap(*pair, pair in compiled.overlaps))

    def judge_values(self, tape: Tape, given: Values, progress: Callable[[], None]) -> None:
        if not self._pairs:
            return
        comparisons = settle({r.key: pair for r, pair in self._pairs.items()}, tape, progress)
        found = []
        for result in self._pairs:
            comparison = comparisons[result.key]
            self._shares[result] = comparison.judged_share(_largest(comparison.eager))
            # A result may be all rounding error, as x - x is, and still be small for the step.
            if self._shares[result] < 1:
                self._shares[result] = comparison.judged_share(self._scale_with(given))
            if comparison.wrong().any():
                found.append(_wrong_elements(result, comparison))
            elif comparison.drifts():
                found.append(_wrong_scale(result, comparison))
        self.differences[:0] = found

    def shares(self) -> Iterator[tuple[str, str, float]]:
        """Each result's role, its name, and the share of its elements that was compared."""
        return ((result.role, result.place.name, share) for result, share in self._shares.items())

    def _scale_with(self, given: Values) -> float:
        """The largest float in the step."""
        if self._scale is None:
            values = (*given.values(), *self._left.values(), *self._gradients.values())
            self._scale = max(map(_largest, values), default=0)
        return self._scale

    def _compare(self, result: _Result, eager: Any, compiled: Any) -> None:
        self._shares[result] = 1
        if result.gradient is not None or (
            isinstance(eager, Stored) and isinstance(compiled, Stored)
        ):
            self._compare_tensors(result, eager, compiled)
        elif type(eager) is type(compiled) and isinstance(eager, float | complex):
            if not (eager == compiled or (cmath.isnan(eager) and cmath.isnan(compiled))):
                dtype = torch.float64 if isinstance(eager, float) else torch.complex128
                tensor = functools.partial(torch.tensor, dtype=dtype, device="cpu")
                self._pairs[result] = Pair(lambda: tensor(eager), lambda: tensor(compiled))
        elif eager != compiled or type(eager) is not type(compiled):
            if _has_digits(eager) and _has_digits(compiled):
                # A number that has been printed cannot be given a bound.
                self._shares[result] = 0
            else:
                text = f"is {_words(compiled)}, and in eager {_words(eager)}"
                self.differences.append(result.differs(text))

    def _compare_tensors(
        self, result: _Result, eager: Stored | None, compiled: Stored | None
    ) -> None:
        """Autograd takes a gradient that does not exist for zeros."""
        known = [stored for stored in (eager, compiled) if stored is not None]
        if not all(stored.digest for stored in known):
            self._shares[result] = 0
            return
        checks_flag = self._has_gradients and not result.gradient
        for name in ("dtype", "shape", "requires_grad")[: 3 if checks_flag else 2]:
            ours, theirs = getattr(known[0], name), getattr(known[-1], name)
            if ours != theirs:
                text = f"has {name} {theirs}, and in eager {ours}"
                self.differences.append(result.differs(text, f"{{}}.{name}"))
                return
        if (eager and compiled and eager.digest == compiled.digest) or 0 in known[0].shape:
            return
        zeros = functools.partial(torch.zeros, known[0].shape, dtype=known[0].dtype, device="cpu")
        self._pairs[result] = Pair(
            functools.partial(self._eagers, result) if eager else zeros,
            functools.partial(self._record.load, compiled) if compiled else zeros,
        )

    def _eagers(self, result: _Result) -> torch.Tensor:
        if result.gradient is not None:
            return self._gradients[result.gradient].get()
        return plain(self._left[result.place])


def _results(
    compiled: Step, eager: Step, watched: set[GradientKey]
) -> Iterator[tuple[_Result, Any, Any]]:
    """Each output, each gradient, and whatever either run has changed: eager's, and the other."""
    for place in {**eager.after, **compiled.after}:
        ours, theirs = eager.after.get(place, _MISSING), compiled.after.get(place, _MISSING)
        before = compiled.before.get(place, _MISSING)
        if place.is_output:
            yield _Result("output", place), ours, theirs
        elif _same(eager.before.get(place, _MISSING), before) and _is_written(
            place, before, ours, theirs
        ):
            yield _Result("input", place), ours, theirs
    for key in {**eager.gradients, **compiled.gradients}:
        if key._replace(visit=0) in watched:
            result = _Result("gradient", key.place, key)
            yield result, eager.gradients.get(key), compiled.gradients.get(key)


def _is_written(place: Place, before: Any, eager: Any, compiled: Any) -> bool:
    if _same(before, eager) and _same(before, compiled):
        return False
    values = (eager, compiled)
    # Libraries fill private caches in eager alone.
    if place.is_private and _MISSING in values:
        return False
    if place.is_previous_output:
        return all(isinstance(value, Stored) and value.digest for value in values)
    # A float that both have changed may be the time of day, and a text may hold one.
    return before in values or not all(isinstance(v, float) or _has_digits(v) for v in values)


def _has_digits(value: Any) -> bool:
    return isinstance(value, str) and any(map(str.isdigit, value))


def _same(left: Any, right: Any) -> bool:
    """Unlike `==`, it takes two NaNs for the same."""
    return repr(left) == repr(right)


def _wrong_elements(result: _Result, comparison: Comparison) -> Difference:
    wrong = comparison.wrong()
    gaps = (comparison.compiled.cdouble() - comparison.eager.cdouble()).abs()
    worst = int(gaps.nan_to_num(torch.inf).clamp(min=1e-300).where(wrong, 0).argmax())
    compiled, eager = comparison.compiled[worst].item(), comparison.eager[worst].item()
    tolerance = float(comparison.tolerance[worst])
    is_single = is_inexact(comparison.dtype) and torch.finfo(comparison.dtype).eps > 1e-10
    digits = ".9g" if is_single else ""
    count = f"{'at least ' if comparison.selection else ''}{int(wrong.sum())}"
    position = comparison.position(worst)
    text = (
        f"is wrong in {count} of {comparison.size} elements: element {position} is "
        f"{compiled:{digits}}, and in eager {eager:{digits}}, "
        f"where rounding explains {tolerance:.2g}"
    )
    # The bound is around the precise result, of which a reproducer knows nothing.
    margin = min(tolerance, float(gaps[worst].nan_to_num(torch.inf)) / 2)
    return result.differs(text, f"torch.as_tensor({{}}).flatten()[{position}].item()", margin)


def _wrong_scale(result: _Result, comparison: Comparison) -> Difference:
    text = (
        f"is off by {comparison.drift:+.2g} of its size throughout, where rounding explains "
        f"{comparison.drift_tolerance:.2g}"
    )
    margin = comparison.total_size() * abs(comparison.drift) / 2
    return result.differs(text, "{}.cdouble().abs().nansum().item()", margin)


def _overlap(output: Place, other: Place, when_compiled: bool) -> Difference:
    verbs = ("shares", "does not") if when_compiled else ("shares no", "does")
    text = f"{output.name} {verbs[0]} memory with {other.name}, and in eager it {verbs[1]}"
    addresses = (f"{place.path}.untyped_storage().data_ptr()" for place in (output, other))
    return Difference(text, " == ".join(addresses))


def _largest(value: Any) -> float:
    """Integers, such as the numbers of tokens, say nothing of how large an error may be."""
    value = value.get() if isinstance(value, Copy) else value
    if not (isinstance(value, torch.Tensor) and is_inexact(value.dtype) and describe(value).digest):
        return 0.0
    sizes = SINGLE.widened(plain(value)).abs().nan_to_num_(0, 0, 0)
    return float(sizes.max()) if sizes.numel() else 0.0


def _words(value: Any) -> str:
    if isinstance(value, Stored):
        return "a tensor"
    return "missing" if value is _MISSING else f"{value!r:.60}"
