"""A backward is compiled for plain cotangents, so a bit on one is no fault of what reads it."""

from typing import Any

import torch

from conformance_worker.execution import Function
from conformance_worker.parts.ledger import Ledger, Part, Rank
from conformance_worker.parts.operators import tensors_in
from conformance_worker.protocol import Json

_RESOLVERS = {"neg": torch.Tensor.resolve_neg, "conj": torch.Tensor.resolve_conj}
_SOURCE = "torch/_functorch/_aot_autograd/runtime_wrappers.py"


def with_bits(ledger: Ledger, program: Json, compiled: Function) -> Function:
    """A bit that is off is resolved before its cotangent reaches the compiled backward."""
    names = {name for step in program["steps"] for name in step.get("cotangents", ())}
    cotangents = [tensor for tensor in program.get("tensors", ()) if tensor["name"] in names]
    resolvers = [
        resolve
        for bit, resolve in _RESOLVERS.items()
        if any(cotangent.get(bit) for cotangent in cotangents)
        and not ledger.allows(Part(f"{bit} bit of a cotangent", Rank.SHARED, _SOURCE))
    ]

    def call(*arguments: Any) -> Any:
        results = compiled(*arguments)
        for result in tensors_in(results):
            for resolve in resolvers if result.requires_grad else ():
                result.register_hook(resolve)
        return results

    return call if resolvers else compiled
