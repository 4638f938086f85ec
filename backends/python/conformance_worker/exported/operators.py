"""Which of PyTorch's operators a compiler lacks."""

import traceback
from collections.abc import Iterable

import torch


def all_but(translated: Iterable[str]) -> list[str]:
    """For a declaration: the operators that are not among these, and that nothing decomposes.

    One that is made of others may still turn out to be lacking, which a refusal then teaches.
    """
    decomposed = {operator.name() for operator in torch.export.default_decompositions()}
    present = set(translated)
    lacking: set[str] = set()
    for overload in torch._C._dispatch_get_all_op_names():
        library, _, name = overload.partition(".")[0].partition("::")
        # Functionalization replaces those that write.
        if library != "aten" or name.endswith("_"):
            continue
        is_composite = overload in decomposed or torch._C._dispatch_has_kernel_for_dispatch_key(
            overload, "CompositeImplicitAutograd"
        )
        (present if is_composite else lacking).add(name)
    return [f"!aten.{name}" for name in sorted(lacking - present)]


def being_translated(error: BaseException) -> str:
    """The operator of the innermost FX node that a frame of the traceback holds, if one does."""
    nodes = [frame.f_locals.get("node") for frame, _ in traceback.walk_tb(error.__traceback__)]
    calls = [node for node in nodes if getattr(node, "op", None) == "call_function"]
    return str(getattr(calls[-1], "target", "")) if calls else ""
