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

# How eager words a breach of a construct's rules. If only the compiler says so, it is at fault.
_RULES = (
    "Encountered aliasing during higher order op tracing",
    "Encountered input mutation during higher order op tracing",
    "to have same metadata",
    "When merging two branches' output in torch.cond",
    "does not support automatic differentiation for outputs with complex dtype",
    "Batching rule not implemented",
    "called random operation while in randomness error mode",
    "Trying to use forward AD with",
    "may not alias any inputs",
    "FlexAttention does not support",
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
    """The rule that eager's error says a program has broken."""
    return next((rule for rule in _RULES if rule in str(error)), None)
