"""The promises that a step of a script relies on, as its eager run shows."""

import re

from conformance_scripts.comparison.reach import Place
from conformance_scripts.comparison.record import Step, Stored

# What a script can need beside the promises that a back end declares.
SIDE_EFFECTS = "writes to a module's tensors or to Python's variables"
EAGER_DRAWS = "eager's random numbers"


def unpromised_need(
    step: Step, error: Exception | None, unpromised: frozenset[str], reaches_call: bool
) -> str | None:
    """`reaches_call` says whether a backward pass may go through a compiled call."""
    if not unpromised:
        return None
    tensors = {
        place: before
        for place, before in step.before.items()
        if isinstance(before, Stored) and not place.is_previous_output
    }
    written = _written(step) if step.is_call else []
    needs = {
        "gradients": not step.is_call and reaches_call,
        "errors": error is not None and (step.is_call or reaches_call),
        "state": any(map(_is_state, tensors)),
        SIDE_EFFECTS: any(_is_state(place) or not _is_argument(place, step) for place in written),
        "input_writes": any(place in tensors for place in written),
    }
    return next((name for name in needs if needs[name] and name in unpromised), None)


def _written(step: Step) -> list[Place]:
    def contents(value: object) -> str:
        return repr(value.digest if isinstance(value, Stored) else value)

    return [
        place
        for place in {**step.before, **step.after}
        if not (place.is_output or place.is_previous_output)
        # Libraries fill private caches in eager alone.
        and (place in step.before or not place.is_private)
        and contents(step.before.get(place)) != contents(step.after.get(place))
    ]


def _is_state(place: Place) -> bool:
    return bool(re.match(r"(\w+\()*function\b", place.path))


def _is_argument(place: Place, step: Step) -> bool:
    """Whether it is a tensor that the call is passed, by itself or in a list or a dict."""
    return bool(re.fullmatch(r"(args|kwargs)\[.*\]", place.path)) and all(
        isinstance(values.get(place), Stored) for values in (step.before, step.after)
    )
