"""Inductor's lowerings. One that is off leaves its operator to the eager kernel."""

import contextlib
import re
from collections.abc import Iterable
from typing import Any

import torch

from conformance_worker.parts.hooks import find, hooked
from conformance_worker.parts.ledger import Ledger, Part, Rank, first_line, innermost, source_of
from conformance_worker.parts.operators import (
    DECOMPOSITION,
    LOWERING,
    is_off,
    part_name,
    shares_memory,
    tensors_in,
)

_LAZY_BITS = {"neg": torch.Tensor.is_neg, "conj": torch.Tensor.is_conj}


def watch(ledger: Ledger) -> contextlib.AbstractContextManager[None]:
    def falls_back(original: Any, node: Any, *arguments: Any, **keywords: Any) -> bool:
        if original(node, *arguments, **keywords):
            return True
        # A size or an assertion has no kernel to fall back to.
        if not tensors_in(node.meta.get("val")):
            return False
        # Inductor refuses to fall back by itself for an operator that has a decomposition.
        if is_off(ledger, DECOMPOSITION, node.target):
            return True
        lowering = find("torch._inductor.lowering:lowerings").get(node.target)
        if lowering is None or getattr(lowering, "_is_fallback_handler", False):
            return False
        verdicts = [ledger.allows(part) for part in _parts_of(node, lowering)]
        return not all(verdicts) or is_off(ledger, LOWERING, node.target)

    return hooked("torch._inductor.graph", "fallback_node_due_to_unsupported_type", falls_back)


def _parts_of(node: Any, lowering: object) -> list[Part]:
    operator = node.target
    operands = tensors_in([operand.meta.get("val") for operand in node.all_input_nodes])
    is_pointwise = torch.Tag.pointwise in operator.tags or operator.namespace == "prims"
    # A fallback for these may mend a case just by keeping two other operators apart.
    is_link = _only_moves_data(operator) or (is_pointwise and _computes(node.all_input_nodes))
    broad = (
        is_link
        or (is_pointwise and _computes(node.users))
        # Any fallback moves a read away from the write that may have spoilt it.
        or any(map(_writes, node.graph.nodes))
        or any(tensor._has_symbolic_sizes_strides for tensor in operands)
    )
    rank = Rank.LINKING_LOWERING if is_link else Rank.LOWERING
    parts = [Part(part_name(LOWERING, operator), rank, _source(operator, lowering), broad)]
    for bit, is_set in _LAZY_BITS.items():
        if any(map(is_set, operands)):
            source = source_of(find("torch._inductor.graph:GraphLowering").placeholder)
            parts.append(Part(f"lowering of the {bit} bit", Rank.SHARED, source))
    return parts


def _computes(nodes: Iterable[Any]) -> bool:
    return any(node.op == "call_function" for node in nodes)


def _writes(node: Any) -> bool:
    return isinstance(node.target, torch._ops.OpOverload) and node.target._schema.is_mutable


def _only_moves_data(operator: Any) -> bool:
    """Views, writes, and what functionalization puts in the place of a write."""
    name = str(operator.overloadpacket)
    return shares_memory(operator) or name == "aten.copy" or name.endswith("_scatter")


def _source(operator: Any, lowering: object) -> str:
    """Many lowerings come from one factory, and for those the line that calls it says more."""
    function = innermost(lowering)
    if "<locals>" not in getattr(function, "__qualname__", ""):
        return source_of(function)
    registration = rf"(\w+ = )?register\w*\({re.escape(str(operator.overloadpacket))}\b"
    return first_line(function.__code__.co_filename, registration) or source_of(function)
