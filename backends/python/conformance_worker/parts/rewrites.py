"""Inductor's graph passes and patterns. One that is off leaves the graph as it is."""

import contextlib
import inspect
from collections.abc import Iterator
from typing import Any

from conformance_worker.parts.hooks import find, hooked, is_compiling_program
from conformance_worker.parts.ledger import Ledger, Part, Rank, innermost, source_of

_MATCHER = "torch._inductor.pattern_matcher"
_OBSERVER = "torch.fx.passes.graph_transform_observer:GraphTransformObserver"
_ENTRIES = ("GraphPatternEntry", "LoweringPatternEntry", "ReplacementPatternEntry")

# These are no optimisations: without them a graph is out of order, or cannot be lowered.
_REQUIRED_PASSES = ("chain_random", "decompose_", "fix_", "respecialize_", "stable_sort")
# These move or overwrite values, and so expose whatever else is wrong about memory.
_BROAD_PASSES = ("reinplace_", "reorder_")


@contextlib.contextmanager
def watch(ledger: Ledger) -> Iterator[None]:
    in_required_pass = False
    # Where a pattern is off, a like one must not take its place and repeat its fault.
    spared: set[object] = set()

    def apply_pass(original: Any, observer: Any, function: Any) -> Any:
        nonlocal in_required_pass
        if observer.passname.startswith(_REQUIRED_PASSES):
            outer, in_required_pass = in_required_pass, True
            try:
                return original(observer, function)
            finally:
                in_required_pass = outer
        # A table of patterns is known by its entries.
        if isinstance(getattr(function, "__self__", None), find(f"{_MATCHER}:PatternMatcherPass")):
            return original(observer, function)
        part = _pass(observer.passname, function)
        if ledger.is_off(part.name):
            return None
        before, start = str(observer.gm.graph), ledger.now()
        result = original(observer, function)
        if str(observer.gm.graph) != before:
            ledger.note(part, since=start)
        return result

    def apply_pattern(original: Any, entry: Any, match: Any, graph: Any, node: Any) -> None:
        is_required = in_required_pass or not is_compiling_program()
        if is_required or (node not in spared and ledger.allows(_pattern(entry))):
            original(entry, match, graph, node)
        else:
            spared.add(node)

    with contextlib.ExitStack() as hooks:
        for method in ("apply_gm_pass", "apply_graph_pass"):
            hooks.enter_context(hooked(_OBSERVER, method, apply_pass))
        for entry in _ENTRIES:
            hooks.enter_context(hooked(f"{_MATCHER}:{entry}", "apply", apply_pattern))
        yield


def _pass(label: str, function: object) -> Part:
    # Different passes share a label, so that serves only for one without a name.
    name = getattr(innermost(function), "__name__", "")
    name = name if name.isidentifier() else label
    return Part(f"pass {name}", Rank.REWRITE, source_of(function), name.startswith(_BROAD_PASSES))


def _pattern(entry: Any) -> Part:
    function = getattr(entry, "handler", None)
    if function is None:
        # A replacement keeps the function that it searches for only in its check's closure.
        check = entry.extra_check
        function = inspect.getclosurevars(check).nonlocals.get("search_fn", check)
    function = innermost(function)
    module = getattr(function, "__module__", "").rpartition(".")[2]
    name = getattr(function, "__name__", type(function).__name__)
    return Part(f"pattern {module}.{name}", Rank.REWRITE, source_of(function))
