"""Runs a call on copies, to see whether two spellings of it do the same."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from conformance_scripts.capture.code import UncapturableError, leaves_of, map_leaves, tensors_in


@dataclass
class Trial:
    result: Any = None
    # The operands that were written to.
    written: Any = None
    error: str | None = None

    def equals(self, other: "Trial") -> bool:
        ours, theirs = (leaves_of([trial.result, trial.written]) for trial in (self, other))
        return (
            self.error == other.error and len(ours) == len(theirs) and all(map(_same, ours, theirs))
        )


def try_out(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Trial:
    """Runs on copies, and leaves the random generator as it was."""
    state = torch.get_rng_state()
    try:
        with torch.inference_mode(False), torch.no_grad():
            args, kwargs = map_leaves([args, kwargs], _copy)
            operands = tensors_in([args, kwargs])
            versions = [operand._version for operand in operands]
            result = function(*args, **kwargs)
        pairs = zip(operands, versions, strict=True)
        return Trial(result, [operand for operand, version in pairs if operand._version != version])
    except Exception as error:
        return Trial(error=str(error).partition("\n")[0] or type(error).__name__)
    finally:
        torch.set_rng_state(state)


def _copy(leaf: Any) -> Any:
    if not isinstance(leaf, torch.Tensor):
        return leaf
    copy = torch.empty(0, dtype=leaf.dtype, device=leaf.device)
    copy.set_(leaf.untyped_storage().clone(), leaf.storage_offset(), leaf.shape, leaf.stride())
    copy = copy.conj() if leaf.is_conj() else copy
    return torch._neg_view(copy) if leaf.is_neg() else copy


def _same(left: Any, right: Any) -> bool:
    if not (isinstance(left, torch.Tensor) and isinstance(right, torch.Tensor)):
        return repr(left) == repr(right)
    if left.is_nested or right.is_nested:
        raise UncapturableError("a program cannot hold a nested tensor")
    if (left.dtype, left.shape, left.layout) != (right.dtype, right.shape, torch.strided):
        return False
    return bool(((left == right) | (left.isnan() & right.isnan())).all())
