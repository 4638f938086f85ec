"""`tensor[index]` and `tensor[index] = value`, as the operators that eager makes of them."""

from typing import Any

import torch

from conformance_compiler.spellings import NotLoweredError

aten = torch.ops.aten


def read(tensor: torch.Tensor, index: Any) -> torch.Tensor:
    view, tensors = _apply_plain_items(tensor, index)
    return aten.index(view, tensors) if tensors else aten.alias(view)


def write(tensor: torch.Tensor, index: Any, value: Any) -> None:
    view, tensors = _apply_plain_items(tensor, index)
    if not tensors:
        (aten.copy_ if isinstance(value, torch.Tensor) else aten.fill_)(view, value)
    elif isinstance(value, torch.Tensor):
        aten.index_put_(view, tensors, value)
    else:
        raise NotLoweredError("it writes a number at indices in tensors")


def _apply_plain_items(tensor: torch.Tensor, index: Any) -> tuple[torch.Tensor, list[Any]]:
    """Gives the view, and for each of its axes up to the last such, a tensor of indices or None."""
    items = index if isinstance(index, tuple) else (index,)
    spanned = tensor.dim() - sum(item is not None and item is not ... for item in items)
    tensors: list[Any] = []
    for item in items:
        axis = len(tensors)
        if item is ...:
            tensors += [None] * spanned
            spanned = 0
        elif item is None:
            tensor = aten.unsqueeze(tensor, axis)
            tensors.append(None)
        elif isinstance(item, slice):
            if any(isinstance(bound, torch.Tensor) for bound in (item.start, item.stop, item.step)):
                raise NotLoweredError("a tensor bounds a slice")
            tensor = aten.slice(
                tensor, axis, item.start, item.stop, 1 if item.step is None else item.step
            )
            tensors.append(None)
        elif type(item) in (int, torch.SymInt):
            tensor = aten.select(tensor, axis, item)
        elif isinstance(item, torch.Tensor) and item.dim() > 0 and item.dtype == torch.int64:
            tensors.append(item)
        else:
            raise NotLoweredError("an index is a mask, a list or a tensor without axes")
    while tensors and tensors[-1] is None:
        tensors.pop()
    return tensor, tensors
