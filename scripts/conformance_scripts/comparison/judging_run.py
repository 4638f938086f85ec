"""Runs the script in eager, step by step beside the record of the compiled run, and judges that."""

import cmath
import contextlib
import functools
from typing import Any

import torch
from conformance_worker.protocol import Json

from conformance_scripts.channel import Channel
from conformance_scripts.comparison.differences import Difference, StepComparison
from conformance_scripts.comparison.eager_run import EagerRun
from conformance_scripts.comparison.needs import EAGER_DRAWS, unpromised_need
from conformance_scripts.comparison.probe import print_probe
from conformance_scripts.comparison.reach import Values
from conformance_scripts.comparison.record import (
    GradientKey,
    Record,
    Step,
    Stored,
    describe,
    generator_states,
    set_generator_states,
)
from conformance_scripts.comparison.taping import Taping
from conformance_scripts.comparison.tensors import (
    Copy,
    is_dense,
    is_inexact,
    is_transformed,
    overwrite,
    plain,
    untransformed,
)
from conformance_scripts.script import Script

# A result of which less than this share could be compared makes the script inconclusive.
_MIN_JUDGED = 0.5
_NOT_REPEATED = "the script does not do the same each time"
_UNWATCHABLE = "the script cannot be watched"


class JudgingRun(EagerRun):
    """Stops the script at the first failure."""

    def __init__(self, script: Script, request: Json, channel: Channel) -> None:
        super().__init__(script, channel)
        self._record = Record(request["record"])
        self._steps = self._record.steps(channel.wait)
        self._tapes = request["tapes"]
        self._raising = set(request["raising"])
        self._taping = Taping()
        self._compiled = Step(0, (), True)
        self._given: Values = {}
        self._gradients: dict[GradientKey, Copy] = {}
        self._watched: set[GradientKey] = set()
        # The steps that the two runs did not start alike, each with the reason.
        self._unalike: dict[int, str] = {}
        self._doubt: Json | None = None
        self._judged: list[Json] = []
        self._elements = 0
        self._has_differentiable_call = False

    def run(self) -> Json:
        # The first run has shown whether eager gets to the end, so this is not laid at its door.
        if ending := self.run_script():
            self._doubt_that(_UNWATCHABLE, self.script.describe(ending))
        elif next(self._steps, None) is not None:
            self._doubt_that("the script takes another path in eager", "it ends sooner")
        return self._judgement()

    def running(self) -> contextlib.AbstractContextManager[Any]:
        return self._taping if self._tapes else contextlib.nullcontext()

    def begin(self, step: Step, given: Values) -> None:
        compiled = next(self._steps, None)
        if compiled is None or (compiled.lines, compiled.is_call) != (step.lines, step.is_call):
            reason = "the compiled run ends sooner" if compiled is None else _NOT_REPEATED
            self._doubt_that(reason, f"from {step.title} on")
            self.channel.finish(self._judgement())
        self._compiled, self._given, self._gradients = compiled, given, {}
        self._taping.begin(step.index, is_backward=not step.is_call)
        set_generator_states(compiled.generators_before)
        for place, value in given.items():
            step.before[place] = ours = describe(value)
            if place not in compiled.before:
                continue
            stored = compiled.before[place]
            if (self._take if step.is_call else self._is_close)(value, ours, stored):
                step.before[place] = stored if isinstance(stored, Stored) else ours
            # The name of a temporary file, say, is no reason for other numbers.
            elif not (place.is_previous_output or isinstance(value, str)):
                self._unalike[step.index] = _NOT_REPEATED

    def gradient(self, step: Step, key: GradientKey, value: torch.Tensor) -> torch.Tensor | None:
        inner = untransformed(value)
        self._taping.mark(key, inner)
        step.gradients[key] = ours = describe(inner)
        theirs = self._compiled.gradients.get(key)
        if ours.digest:
            self._gradients[key] = self._taping.keep(plain(inner))
        # A gradient that will be differentiated must keep its history.
        if value.requires_grad or is_transformed(value):
            return None
        if (
            key._replace(visit=0) not in self._watched
            or getattr(theirs, "digest", "") == ours.digest
        ):
            return None
        taken = torch.empty_like(value) if is_dense(value) else value.clone()
        return taken if self._take(taken, ours, theirs) else None

    def end(self, step: Step, left: Values, error: Exception | None) -> None:
        compiled, tape = self._compiled, self._taping.tape
        step.after = {place: describe(value) for place, value in left.items()}
        self._elements = max(self._elements, tape.elements)
        if need := unpromised_need(step, error, compiled.unpromised, self._has_differentiable_call):
            detail = f"the back end does not promise {need}"
            self.channel.finish({"verdict": "unsupported", "need": need, "detail": detail})
        self._watched |= step.watched & compiled.watched
        before, theirs = compiled.generators_before, compiled.generators_after
        # If only eager draws, that is the fault, unless the back end has a generator of its own.
        has_drawn = theirs != before or EAGER_DRAWS in compiled.unpromised
        if step.is_call and has_drawn and generator_states() not in (before, theirs):
            self._unalike[step.index] = "the compiler draws other random numbers than eager"
        if error is not None and step.index not in self._raising:
            self._doubt_that(_UNWATCHABLE, f"{step.title}: {self.script.ending(error).cause}")
            self.channel.finish(self._judgement())
        if (error is None) != (compiled.failure is None):
            self._fail_on_error(step, error)
        elif error is None:
            self._compare(step, left)
        for place, value in left.items():
            self._take(value, step.after[place], compiled.after.get(place))
        set_generator_states(compiled.generators_after)
        has_history = any(getattr(value, "grad_fn", None) for value in left.values())
        if step.is_call and (has_history or step.is_transformed):
            self._has_differentiable_call = True
        else:
            self._taping.forget(tape)

    def _compare(self, step: Step, left: Values) -> None:
        for place, value in left.items():
            if isinstance(value, torch.Tensor):
                self._taping.mark(place, value)
        comparison = StepComparison(
            self._record, self._compiled, step, left, self._gradients, self._watched
        )
        progress = functools.partial(self.channel.progress, step.title)
        comparison.judge_values(self._taping.tape, self._given, progress)
        if comparison.differences:
            self._fail(step, {"verdict": "mismatch"}, comparison.differences[0])
        for role, name, share in comparison.shares():
            share = 0 if comparison.differences else share
            self._judged.append({"step": step.index, "role": role, "name": name, "share": share})
            if share < _MIN_JUDGED:
                self._doubt_that("a result has no useful bound", f"{step.title}: {name}")

    def _fail_on_error(self, step: Step, error: Exception | None) -> None:
        if error is None:
            failure = self._compiled.failure or {}
            text = "{type}: {message}".format_map(failure)
            self._fail(step, {"verdict": "crash", "failure": failure}, Difference(text, "error"))
        else:
            text = f"eager raises {self.script.ending(error).cause}, and the compiled code does not"
            self._fail(step, {"verdict": "mismatch"}, Difference(text, "error"))
        self.channel.finish(self._judgement())

    def _fail(self, step: Step, judgement: Json, difference: Difference) -> None:
        """Returns only if the two runs had cause to differ."""
        detail = f"{step.title}: {difference.text}"
        earlier = sorted(tape.index for tape in self._taping.tape.earlier)
        for index in (step.index, *earlier):
            if index in self._unalike:
                self._doubt_that(self._unalike[index], detail)
                return
        particulars = {
            "detail": detail,
            "probe": print_probe(step.index, difference, self.has_exported),
            "suspects": [step.index] if step.is_call else earlier,
            "elements": self._elements,
        }
        self.channel.finish(judgement | particulars)

    def _doubt_that(self, reason: str, particulars: str) -> None:
        doubt = {"verdict": "inconclusive", "reason": reason, "detail": f"{reason}: {particulars}"}
        self._doubt = self._doubt or doubt

    def _judgement(self) -> Json:
        judgement = self._doubt or {"verdict": "pass"}
        is_upset = self._tapes and judgement.get("reason") == _UNWATCHABLE
        return judgement | {"judged": self._judged, "elements": self._elements, "upset": is_upset}

    def _take(self, value: Any, ours: Any, stored: Any) -> bool:
        """Gives the tensor that `ours` describes the compiled elements. False if it cannot."""
        if not (isinstance(ours, Stored) and isinstance(stored, Stored)):
            numbers = all(isinstance(item, float | complex) for item in (ours, stored))
            return repr(ours) == repr(stored) or (
                numbers and cmath.isclose(ours, stored, rel_tol=1e-6)
            )
        if (ours.dtype, ours.shape) != (stored.dtype, stored.shape):
            return False
        if ours.digest == stored.digest:
            return True
        return bool(stored.digest) and overwrite(value, self._record.load(stored))

    def _is_close(self, root: torch.Tensor, ours: Stored, stored: Any) -> bool:
        """Of a backward's roots, which the script itself has computed from equal values."""
        if not isinstance(stored, Stored):
            return False
        if (ours.dtype, ours.shape) != (stored.dtype, stored.shape):
            return False
        if ours.digest == stored.digest or not (stored.digest and is_inexact(ours.dtype)):
            return ours.digest == stored.digest
        # An output's strides decide the order in which a loss is summed.
        tolerance = torch.finfo(ours.dtype).eps ** 0.5 / 4
        return bool(torch.allclose(plain(root), self._record.load(stored), tolerance, tolerance))
