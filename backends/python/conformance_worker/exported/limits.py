"""What torch.export says that it cannot do, whichever compiler follows it."""

import re

from conformance_worker.execution import StepRecord
from conformance_worker.failures import declared_limitation
from conformance_worker.protocol import Json
from conformance_worker.tensors import Memory, describe

_PHRASES = re.compile("Mutating module attribute|is mutated in the forward method")


def refusal_by_export(error: BaseException) -> str | None:
    if type(error).__name__ == "GuardOnDataDependentSymNode":
        return "torch.export cannot trace a branch or a size that depends on data"
    if _PHRASES.search(line := str(error).strip().partition("\n")[0]):
        return f"torch.export declines the program: {line}"
    return declared_limitation(error, fullgraph=True)


def changes_state(program: Json, eager: list[StepRecord]) -> bool:
    """Whether a parameter, a buffer or a global is ever other than it was at first."""
    states = {state["name"]: state["initial"] for state in program.get("state", [])}
    if any("set_state" in step for step in program["steps"]):
        return True
    if any(_sets(function["body"], states) for function in program["functions"]):
        return True
    tensors = Memory(program).tensors
    first = {name: describe(tensors[name]) for name in states.values() if isinstance(name, str)}
    return any(
        seen["bytes"] != first[seen["name"]]["bytes"]
        for record in eager
        for seen in record.observations
        if seen["role"] == "input" and seen["name"] in first
    )


def _sets(block: list[Json], states: Json) -> bool:
    return any(
        (statement["op"] == "py.set" and statement["args"][0] in states)
        or (statement["op"] == "py.set_grad_enabled" and not statement.get("blocks"))
        or any(_sets(inner, states) for inner in statement.get("blocks", []))
        for statement in block
    )
