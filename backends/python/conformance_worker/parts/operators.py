"""What the parts that belong to one operator are called."""

from typing import Any

import torch
from torch.utils._pytree import tree_flatten

from conformance_worker.parts.ledger import Ledger

LOWERING = "lowering"
DECOMPOSITION = "decomposition"


def part_name(kind: str, operator: Any) -> str:
    """Overloads share a name, since they mostly share their code."""
    return f"{kind} {operator.overloadpacket}"


def is_off(ledger: Ledger, kind: str, operator: Any) -> bool:
    return ledger.keeps_eager_kernels or ledger.is_off(part_name(kind, operator))


def tensors_in(values: object) -> list[torch.Tensor]:
    return [leaf for leaf in tree_flatten(values)[0] if isinstance(leaf, torch.Tensor)]


def shares_memory(operator: Any) -> bool:
    """Whether it is a view or a write."""
    return any(argument.alias_info is not None for argument in operator._schema.arguments)
