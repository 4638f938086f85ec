"""The promises that a step of a script relies on, as its eager run shows."""

import re

from conformance_scripts.comparison.record import Step, Stored


def unpromised_need(step: Step, error: Exception | None, unpromised: frozenset[str]) -> str | None:
    if not unpromised:
        return None
    tensors = {
        place: before
        for place, before in step.before.items()
        if isinstance(before, Stored) and not place.is_previous_output
    }
    needs = {
        "gradients": not step.is_call,
        "errors": error is not None,
        "state": any(re.match(r"(\w+\()*function\b", place.path) for place in tensors),
        "input_writes": any(
            place in step.after and getattr(step.after[place], "digest", None) != before.digest
            for place, before in tensors.items()
        ),
    }
    return next((name for name in needs if needs[name] and name in unpromised), None)
