"""Inductor's lowerings. One that is off leaves its operator to the eager kernel."""

import contextlib
import linecache
import re
from typing import Any

import torch

from conformance_worker.parts.hooks import find, hooked
from conformance_worker.parts.ledger import Ledger, Part, Rank, innermost, source_of
from conformance_worker.parts.operators import DECOMPOSITION, LOWERING, is_off, part_name, shares_memory, tensors_in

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
    operands = tensors_in([operand.meta.get("val") for operand in node.all_input_nodes])
    broad = _is_bystander(node) or any(tensor._has_symbolic_sizes_strides for tensor in operands)
    rank = Rank.BROAD_LOWERING if _is_bystander(node) else Rank.LOWERING
    parts = [Part(part_name(LOWERING, node.target), rank, _source(node, lowering), broad)]
    for bit, is_set in _LAZY_BITS.items():
        if any(map(is_set, operands)):
            source = source_of(find("torch._inductor.graph:GraphLowering").placeholder)
            parts.append(Part(f"lowering of the {bit} bit", Rank.SHARED, source))
    return parts


def _is_bystander(node: Any) -> bool:
    """Whether a fallback for it would mend a case just by keeping other operators apart."""
    if shares_memory(node.target):
        return True
    is_pointwise = torch.Tag.pointwise in node.target.tags or node.target.namespace == "prims"
    return is_pointwise and any(operand.op == "call_function" for operand in node.all_input_nodes)


def _source(node: Any, lowering: object) -> str:
    """Many lowerings come from one factory, and for those the line that calls it says more."""
    source = source_of(lowering)
    function = innermost(lowering)
    if "<locals>" not in getattr(function, "__qualname__", ""):
        return source
    mention = re.compile(rf"(\w+ = )?register\w*\({re.escape(str(node.target.overloadpacket))}\b")
    lines = enumerate(linecache.getlines(function.__code__.co_filename), 1)
    found = (f"{source.partition(':')[0]}:{number}" for number, line in lines if mention.match(line))
    return next(found, source)
