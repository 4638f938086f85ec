"""Inductor keeps only the order of the strides of an output that is a view, whatever made it."""

import contextlib
from typing import Any

import torch

from conformance_worker import switches
from conformance_worker.parts.hooks import find, hooked
from conformance_worker.parts.ledger import Ledger, Part, Rank, first_line

_SETTING = "strict_output_strides"


def watch(ledger: Ledger) -> contextlib.AbstractContextManager[None]:
    exact = switches.parse_switches({f"torch._inductor.config.{_SETTING}": "true"})
    if not exact:
        return contextlib.nullcontext()
    source = first_line(find("torch._inductor.graph").__file__, rf".*config\.{_SETTING}")

    def lower(original: Any, graph: Any, node: Any) -> Any:
        kind = _kind(node.meta.get("val")) if node in graph.user_visible_output_strides else None
        if kind is None or ledger.allows(Part(f"layout of {kind}", Rank.SHARED, source)):
            return original(graph, node)
        with switches.configured(exact):
            return original(graph, node)

    return hooked("torch._inductor.graph:GraphLowering", "run_node", lower)


def _kind(output: Any) -> str | None:
    if not isinstance(output, torch.Tensor):
        return None
    # The order of a dense tensor's strides settles them.
    if torch._prims_common.is_non_overlapping_and_dense_or_false(output):
        return None
    is_expanded = any(isinstance(stride, int) and stride == 0 for stride in output.stride())
    return "expanded outputs" if is_expanded else "outputs with gaps"
