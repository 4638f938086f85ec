"""Runs the script in eager, step by step beside the record of the compiled run, and judges that."""

import cmath
import contextlib
from typing import Any

import torch
from conformance_worker.protocol import Json

from conformance_scripts.capture.stand_in import CompiledModule
from conformance_scripts.channel import Channel
from conformance_scripts.comparison.differences import Difference, StepComparison
from conformance_scripts.comparison.needs import unpromised_need
from conformance_scripts.comparison.observer import Observer
from conformance_scripts.comparison.probe import print_probe
from conformance_scripts.comparison.reach import Values
from conformance_scripts.comparison.record import (
    GradientKey,
    Record,
    Step,
    Stored,
    describe,
    generator_states,
    is_dense,
    plain,
    set_generator_states,
)
from conformance_scripts.comparison.tape import Taping, is_inexact
from conformance_scripts.script import Script

# A result of which less than this share could be compared makes the script inconclusive.
_MIN_JUDGED = 0.5
_NOT_REPEATED = "the script does not do the same each time"


class EagerRun(Observer):
    """Only finds out how the script ends in eager."""

    def run(self) -> Json:
        self.install()
        torch.cond = _branch
        # An assertion may well be about the compiler, such as that it has compiled a graph.
        ending = self.script.run(excuse_assertions=lambda: not self.is_in_step)
        reply: Json = {"steps": self.step_count, "excused": self.script.excused}
        if ending is not None:
            reply |= {"stop": self.script.describe(ending), "lines": self.lines_at(ending)}
        return reply

    def compile(self, model: Any, keywords: dict[str, Any]) -> Any:
        call = self.observed(model, model)
        return CompiledModule(model, call) if isinstance(model, torch.nn.Module) else call

    def begin(self, step: Step, given: Values) -> None:
        pass

    def gradient(self, step: Step, key: GradientKey, value: torch.Tensor) -> torch.Tensor | None:
        return None

    def end(self, step: Step, left: Values, error: Exception | None) -> None:
        pass


class JudgingRun(EagerRun):
    """Stops the script at the first failure."""

    def __init__(self, script: Script, record: str, channel: Channel) -> None:
        super().__init__(script, channel)
        self._record = Record(record)
        self._steps = self._record.steps()
        self._taping = Taping()
        self._compiled = Step(0, (), True)
        self._given: Values = {}
        self._gradients: dict[GradientKey, torch.Tensor] = {}
        self._watched: set[GradientKey] = set()
        # The steps that the two runs did not start alike, each with the reason.
        self._unalike: dict[int, str] = {}
        self._doubt: Json | None = None
        self._judged: list[Json] = []

    def run(self) -> Json:
        ending = super().run()
        if "stop" in ending:
            self._doubt_that("eager does not finish the script", ending["stop"])
        elif next(self._steps, None) is not None:
            self._doubt_that("the script takes another path in eager", "it ends sooner")
        if self.hidden_calls:
            self._doubt_that("a compiled call cannot be looked at", "it is inside a transform")
        return self._judgement()

    def running(self) -> contextlib.AbstractContextManager[Any]:
        return self._taping

    def begin(self, step: Step, given: Values) -> None:
        compiled = next(self._steps, None)
        if compiled is None or (compiled.lines, compiled.is_call) != (step.lines, step.is_call):
            reason = "the compiled run was not recorded" if compiled is None else _NOT_REPEATED
            self._doubt_that(reason, f"from {self._where(step)} on")
            self.channel.finish(self._judgement())
        self._compiled, self._given, self._gradients = compiled, given, {}
        self._taping.begin(step.index, is_backward=not step.is_call)
        set_generator_states(compiled.generators_before)
        for place, value in given.items():
            if place not in compiled.before:
                step.before[place] = describe(value)
                continue
            stored = compiled.before[place]
            is_alike = self._take(value, stored) if step.is_call else self._is_close(value, stored)
            step.before[place] = (
                stored if is_alike and isinstance(stored, Stored) else describe(value)
            )
            # The name of a temporary file, say, is no reason for other numbers.
            if not (is_alike or place.is_previous_output or isinstance(value, str)):
                self._unalike[step.index] = _NOT_REPEATED

    def gradient(self, step: Step, key: GradientKey, value: torch.Tensor) -> torch.Tensor | None:
        with self._taping.paused():
            self._taping.mark(key, value)
            self._gradients[key] = value.detach().clone()
            # A gradient that will be differentiated must keep its history.
            if value.requires_grad or key._replace(visit=0) not in self._watched:
                return None
            taken = value.clone()
            return taken if self._take(taken, self._compiled.gradients.get(key)) else None

    def end(self, step: Step, left: Values, error: Exception | None) -> None:
        compiled, tape = self._compiled, self._taping.tape
        if need := unpromised_need(step, left, error, compiled.unpromised):
            detail = f"the back end does not promise {need}"
            self.channel.finish({"verdict": "unsupported", "detail": detail})
        self._watched |= step.watched & compiled.watched
        # If only one of the two draws, that is no excuse: it is the fault.
        draws = (compiled.generators_before, compiled.generators_after, generator_states())
        if step.is_call and draws[0] != draws[1] != draws[2] != draws[0]:
            self._unalike[step.index] = "the compiler draws other random numbers than eager"
        if (error is None) != (compiled.failure is None):
            self._fail_on_error(step, error)
        elif error is None:
            self._compare(step, left)
        for place, value in left.items():
            self._take(value, compiled.after.get(place))
        set_generator_states(compiled.generators_after)
        if not step.is_call or not any(getattr(value, "grad_fn", None) for value in left.values()):
            self._taping.forget({tape})

    def _compare(self, step: Step, left: Values) -> None:
        for place, value in left.items():
            if isinstance(value, torch.Tensor):
                self._taping.mark(place, value)
        comparison = StepComparison(
            self._record, self._compiled, step, left, self._gradients, self._watched
        )
        comparison.judge_values(self._taping.tape, self._given, self.channel.progress)
        if comparison.differences:
            self._fail(step, {"verdict": "mismatch"}, comparison.differences[0])
        for role, name, share in comparison.shares():
            share = 0 if comparison.differences else share
            self._judged.append({"step": step.index, "role": role, "name": name, "share": share})
            if share < _MIN_JUDGED:
                self._doubt_that("a result has no useful bound", f"{self._where(step)}: {name}")

    def _fail_on_error(self, step: Step, error: Exception | None) -> None:
        if error is None:
            failure = self._compiled.failure or {}
            text = "{type}: {message}".format_map(failure)
            self._fail(step, {"verdict": "crash", "failure": failure}, Difference(text, "error"))
        else:
            if not self._taping.tape.is_whole:
                self._unalike[step.index] = "eager raises while it is being watched"
            text = f"eager raises {self.script.ending(error).cause}, and the compiled code does not"
            self._fail(step, {"verdict": "mismatch"}, Difference(text, "error"))
        self.channel.finish(self._judgement())

    def _fail(self, step: Step, judgement: Json, difference: Difference) -> None:
        """Returns only if the two runs had cause to differ."""
        detail = f"{self._where(step)}: {difference.text}"
        for index in (step.index, *(tape.index for tape in self._taping.tape.earlier)):
            if index in self._unalike:
                self._doubt_that(self._unalike[index], detail)
                return
        self.channel.finish(
            judgement | {"detail": detail, "probe": print_probe(step.index, difference)}
        )

    def _doubt_that(self, reason: str, particulars: str) -> None:
        doubt = {"verdict": "inconclusive", "reason": reason, "detail": f"{reason}: {particulars}"}
        self._doubt = self._doubt or doubt

    def _judgement(self) -> Json:
        return (self._doubt or {"verdict": "pass"}) | {"judged": self._judged}

    def _where(self, step: Step) -> str:
        kind = "a call" if step.is_call else "a backward"
        line = f" at line {step.lines[-1]}" if step.lines else ""
        return f"step {step.index}, {kind}{line}"

    def _take(self, value: Any, stored: Any) -> bool:
        """Gives a tensor the compiled run's elements, unseen by autograd. False if it cannot."""
        ours = describe(value)
        if not (isinstance(ours, Stored) and isinstance(stored, Stored)):
            numbers = all(isinstance(item, float | complex) for item in (ours, stored))
            return repr(ours) == repr(stored) or (
                numbers and cmath.isclose(ours, stored, rel_tol=1e-6)
            )
        if (ours.dtype, ours.shape) != (stored.dtype, stored.shape):
            return False
        if ours.digest == stored.digest:
            return True
        if not (stored.digest and is_dense(value)):
            return False
        # An expanded tensor cannot be written to as a whole.
        once = tuple(slice(None if stride else 1) for stride in value.stride())
        with torch.inference_mode(value.is_inference()):
            value.data[once].copy_(self._record.load(stored)[once])
        return True

    def _is_close(self, root: torch.Tensor, stored: Any) -> bool:
        """Of a backward's roots, which the script itself has computed from equal values."""
        ours = describe(root)
        if not isinstance(stored, Stored) or (ours.dtype, ours.shape) != (
            stored.dtype,
            stored.shape,
        ):
            return False
        if ours.digest == stored.digest or not (stored.digest and is_inexact(ours.dtype)):
            return bool(ours.digest == stored.digest)
        # An output's strides decide the order in which a loss is summed.
        tolerance = torch.finfo(ours.dtype).eps ** 0.5 / 4
        return bool(torch.allclose(plain(root), self._record.load(stored), tolerance, tolerance))


def _branch(pred: Any, true_fn: Any, false_fn: Any, operands: Any = ()) -> Any:
    """What torch.cond means. PyTorch's own runs Dynamo, which is under test."""
    return (true_fn if pred else false_fn)(*operands)
