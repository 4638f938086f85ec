"""Corrects what a run on the simulator seems to say, where a GPU would say otherwise."""

from conformance_worker.execution import StepRecord
from conformance_worker.protocol import Json
from conformance_worker.triton_sim import limits
from conformance_worker.triton_sim.faults import IllegalAccessError

_DIVIDES_BY_ZERO = "only the CPU raises an error for an integer that is divided by zero"


def amend(outcome: Json, eager: list[StepRecord], compiled: list[StepRecord]) -> Json:
    for record in compiled:
        limits.hear(record.error)
    refusal = limits.take_log().refusal
    records = list(outcome["compiled"])
    for step, (expected, actual) in enumerate(zip(eager, compiled, strict=False)):
        if actual.marked and isinstance(actual.error, IllegalAccessError):
            # The check that eager makes is missing.
            records[step] = {"observations": []}
        elif refusal and actual.error is not None:
            return outcome | {"compiled": records[:step], "unsupported": refusal}
        elif actual.error is None and "ZeroDivisionError" in str(expected.error):
            return outcome | {"compiled": records[:step], "unsupported": _DIVIDES_BY_ZERO}
    return outcome | (
        {"compiled": [], "unsupported": refusal} if refusal else {"compiled": records}
    )


def refusal_of_step(error: BaseException | None) -> str | None:
    """For a step of a user's script."""
    limits.hear(error)
    return limits.take_log().refusal
