"""Finds the first node of one of Dynamo's graphs whose compiled value is not eager's.

The back end compiles variants of the graph that differ only in their outputs. One that gives out
every value mostly shows the fault at once. But a value that is given out cannot be fused away, so
if that one is right, the search goes on by bisection, with only what crosses one cut as outputs.
"""

import bisect
import contextlib
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch.fx import Graph, GraphModule, Node

from conformance_scripts.comparison.kernels import SINGLE
from conformance_scripts.comparison.record import generator_states, set_generator_states
from conformance_scripts.comparison.settling import Pair, settle
from conformance_scripts.comparison.taping import Taping
from conformance_scripts.comparison.tensors import is_dense, is_inexact, is_transformed, plain

_MAX_SECONDS = 240
# Of each value, so many elements are compared: spread evenly, and those that differ most.
_EVEN_COUNT, _WORST_COUNT = 2048, 16
_NO_MODE = contextlib.nullcontext()


class Wrong(NamedTuple):
    node: Node
    is_in_backward: bool


class GraphSearch:
    def __init__(
        self,
        graph: GraphModule,
        args: Sequence[Any],
        compile_variant: Callable[[GraphModule], Any],
    ) -> None:
        self._graph, self._args = graph, args
        self._compile_variant = compile_variant
        self._nodes = [node for node in graph.graph.nodes if _can_be_given_out(node)]
        self._order = {node: index for index, node in enumerate(graph.graph.nodes)}
        self._deadline = time.monotonic() + _MAX_SECONDS

    def first_wrong(self) -> Wrong | None:
        if not self._nodes:
            return None
        if wrong := self._wrong_values(self._nodes, with_gradients=False):
            return Wrong(self._nodes[wrong[0]], is_in_backward=False)
        found: dict[Node, Wrong] = {}

        def is_wrong_by(cut: Node) -> bool:
            if time.monotonic() > self._deadline:
                raise TimeoutError
            outputs = self._crossing(cut)
            if wrong := self._wrong_values(outputs, with_gradients=True):
                found[cut] = Wrong(cut, is_in_backward=wrong[0] >= len(outputs))
            return bool(wrong)

        if not is_wrong_by(self._nodes[-1]):
            return None
        first = bisect.bisect_left(self._nodes, True, hi=len(self._nodes) - 1, key=is_wrong_by)
        return found[self._nodes[first]]

    def _crossing(self, cut: Node) -> list[Node]:
        """The values up to that node which are needed after it."""
        end = self._order[cut]
        return [
            node
            for node in self._nodes
            if self._order[node] <= end
            and (node is cut or any(self._order[user] > end for user in node.users))
        ]

    def _wrong_values(self, outputs: list[Node], with_gradients: bool) -> list[int]:
        """Positions among the outputs, which the gradients of the inputs follow."""
        compiled = self._run(self._compile_variant(self._variant(outputs)), with_gradients)
        taping = Taping()
        eager = self._run(self._variant(outputs).forward, with_gradients, taping)
        wrong, pairs = [], {}
        for index, (ours, theirs) in enumerate(zip(eager, compiled, strict=True)):
            with taping:
                flat = plain(ours).flatten()
            other = plain(theirs).flatten()
            if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
                wrong.append(index)
            elif not torch.equal(flat, other):
                positions = _positions(flat, other)
                with taping:
                    picked = flat[positions]
                taping.mark(index, picked)
                pairs[index] = Pair(picked.cpu, other[positions].cpu)
        del eager, compiled
        for index, comparison in settle(pairs, taping.tape, lambda: None).items():
            if comparison.wrong().any() or comparison.drifts():
                wrong.append(index)
        return sorted(wrong)

    def _variant(self, outputs: list[Node]) -> GraphModule:
        graph = Graph()
        copies: dict[Node, Node] = {}
        given_out: dict[Node, Node | None] = dict.fromkeys(outputs)
        for node in self._graph.graph.nodes:
            if node.op != "output":
                copies[node] = graph.node_copy(node, copies.__getitem__)
                # Dynamo notes there how an input is reached, and AOTAutograd asks.
                if hasattr(node, "_dynamo_source"):
                    copies[node]._dynamo_source = node._dynamo_source
            if node in given_out:
                # A later node may write to it.
                given_out[node] = graph.call_function(torch.clone, (copies[node],))
        graph.output(tuple(given_out.values()))
        return GraphModule(self._graph, graph)

    def _run(
        self, function: Callable[..., Any], with_gradients: bool, mode: Any = _NO_MODE
    ) -> list[torch.Tensor]:
        """Leaves the arguments, the grad mode and the random numbers as they are."""
        states = generator_states()
        leaves, args = _copies(self._args)
        with torch.set_grad_enabled(torch.is_grad_enabled()), mode:
            values = list(function(*args))
        roots = [value for value in values if value.requires_grad]
        if with_gradients and roots and leaves:
            torch.manual_seed(0)
            cotangents = [torch.randn(r.shape, dtype=r.dtype, device=r.device) for r in roots]
            with mode:
                gradients = torch.autograd.grad(roots, leaves, cotangents, allow_unused=True)
            for leaf, gradient in zip(leaves, gradients, strict=True):
                values.append(torch.zeros_like(leaf) if gradient is None else gradient)
        set_generator_states(states)
        return values


def _can_be_given_out(node: Node) -> bool:
    example = node.meta.get("example_value")
    is_tensor = isinstance(example, torch.Tensor) and not is_transformed(example)
    return is_tensor and node.op.startswith("call_")


def _copies(args: Sequence[Any]) -> tuple[list[torch.Tensor], list[Any]]:
    """The leaves that require gradients, and arguments that overlap as the given ones do."""
    storages: dict[int, torch.UntypedStorage] = {}
    leaves, copies = [], []
    for arg in args:
        copy = arg
        if isinstance(arg, torch.Tensor) and is_dense(arg) and not (arg.is_conj() or arg.is_neg()):
            storage = arg.untyped_storage()
            if storage._cdata not in storages:
                storages[storage._cdata] = storage.clone()
            layout = (arg.storage_offset(), arg.shape, arg.stride())
            copy = arg.detach().new_empty(0).set_(storages[storage._cdata], *layout)
            if arg.requires_grad:
                leaves.append(copy.requires_grad_())
                copy = copy if arg.is_leaf else copy.clone()
        copies.append(copy)
    return leaves, copies


def _positions(eager: torch.Tensor, compiled: torch.Tensor) -> torch.Tensor:
    even = torch.arange(0, len(eager), len(eager) // _EVEN_COUNT | 1, device="cpu")
    if len(even) == len(eager):
        return even
    if is_inexact(eager.dtype):
        gaps = (SINGLE.widened(compiled) - SINGLE.widened(eager)).abs()
        gaps[compiled.isnan() & eager.isnan() | (compiled == eager)] = 0
    else:
        gaps = (compiled != eager).float()
    return torch.cat([even, gaps.topk(_WORST_COUNT).indices])
