"""What a PyTorch lacks, or is documented to refuse, of the constructs in docs/higher-order.md."""

import pkgutil
from collections.abc import Iterator

from conformance_worker.protocol import Json

# What the printed source uses for each construct that PyTorch 2.0 does not have.
_NEEDS = {
    "py.cond": "torch:cond",
    "py.while_loop": "torch:while_loop",
    "py.scan": "torch._higher_order_ops:scan.__call__",
    "py.associative_scan": "torch._higher_order_ops:associative_scan.__call__",
    "py.map": "torch._higher_order_ops:map.__call__",
    "py.flex_attention": "torch.nn.attention.flex_attention:flex_attention",
    "py.custom_op": "torch.library:custom_op",
}

# The rules of these constructs, as PyTorch words a breach of each.
_RULES = (
    "does not currently support double backward",
    "compiled with non-empty donated buffers",
)


def _statements(block: list[Json]) -> Iterator[Json]:
    for statement in block:
        yield statement
        for inner in statement.get("blocks", []):
            yield from _statements(inner)


def missing_construct(program: Json) -> str | None:
    """Why this PyTorch cannot load the program's source, if it cannot."""
    used = {item["op"] for each in program["functions"] for item in _statements(each["body"])}
    for construct in sorted(used & _NEEDS.keys()):
        try:
            pkgutil.resolve_name(_NEEDS[construct])
        except (AttributeError, ImportError):
            return f"this PyTorch has no {construct.removeprefix('py.')}"
    return None


def broken_rule(error: BaseException | None) -> str | None:
    """The rule that the error says a program has broken."""
    return next((f"PyTorch declines the program: {r}" for r in _RULES if r in str(error)), None)
