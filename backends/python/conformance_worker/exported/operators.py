"""Which of PyTorch's operators a compiler lacks."""

import re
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
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    # FX's interpreter calls it `n`.
    nodes = [frame.f_locals.get(name) for frame in frames for name in ("n", "node")]
    calls = [
        node for node in nodes if isinstance(node, torch.fx.Node) and node.op == "call_function"
    ]
    return str(calls[-1].target) if calls else ""


def refusal_by_torch_tensorrt(error: BaseException) -> str | None:
    """The same words from a kernel of PyTorch's mean that a pass has made a wrong graph."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    line = str(error).partition("\n")[0]
    is_own = frames and frames[-1].f_globals.get("__name__", "").startswith("torch_tensorrt.")
    if is_own and isinstance(error, AssertionError) and re.search("not (yet )?supported", line):
        return (
            f"Torch-TensorRT lacks this use of {being_translated(error) or 'an operator'}: {line}"
        )
    return None
