"""A check of an eager kernel that generated code leaves out, whichever operators have it."""

import re

from conformance_worker.execution import StepRecord
from conformance_worker.parts.ledger import Ledger, Part, Rank

_MAX_WORDS = 6


def suspect(ledger: Ledger, eager: list[StepRecord]) -> dict[int, str]:
    """Notes the check of each step that raises eagerly, before its loss can kill the worker."""
    names = {
        position: _name(record.error)
        for position, record in enumerate(eager)
        if record.error is not None
    }
    for name in names.values():
        if not ledger.allows(Part(name, Rank.SHARED)):
            ledger.keeps_eager_kernels = True
    return names


def acquit(ledger: Ledger, names: dict[int, str], compiled: list[StepRecord]) -> None:
    """Takes back those that the compiled run kept."""
    lost = {names.get(position) for position, record in enumerate(compiled) if not record.error}
    for name in set(names.values()) - lost:
        ledger.forget(name)


def _name(error: Exception) -> str:
    """How the message begins, less the numbers, which differ between programs."""
    words = [word for word in str(error).partition("\n")[0].split() if not re.search(r"\d", word)]
    return f"lost check '{' '.join(words[:_MAX_WORDS]).rstrip('.,:;') or type(error).__name__}'"
