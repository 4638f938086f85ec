"""Finds the outputs of a call that lie in the same memory as another of its values."""

import collections
import contextlib

import torch

from conformance_scripts.comparison.reach import Place
from conformance_scripts.comparison.tensors import is_dense


def overlaps(tensors: dict[Place, torch.Tensor]) -> set[tuple[Place, Place]]:
    by_storage = collections.defaultdict(list)
    for place, tensor in tensors.items():
        # A CUDA graph's earlier output refuses to be looked at.
        with contextlib.suppress(RuntimeError):
            if is_dense(tensor) and tensor.numel():
                by_storage[tensor.untyped_storage()._cdata].append((place, tensor))
    return {
        (place, other_place)
        for group in by_storage.values()
        for index, (place, tensor) in enumerate(group)
        if place.is_output
        for other_place, other in group[index + 1 :]
        if _share_elements(tensor, other)
    }


def _share_elements(left: torch.Tensor, right: torch.Tensor) -> bool:
    """Two tensors with gaps may be interleaved, so those must start at the same element."""

    def end(tensor: torch.Tensor) -> int:
        last = sum((n - 1) * s for n, s in zip(tensor.shape, tensor.stride(), strict=True))
        return int(tensor.data_ptr() + (last + 1) * tensor.element_size())

    def is_solid(tensor: torch.Tensor) -> bool:
        return bool(end(tensor) - tensor.data_ptr() <= tensor.numel() * tensor.element_size())

    meet = left.data_ptr() < end(right) and right.data_ptr() < end(left)
    return meet and (is_solid(left) or is_solid(right) or left.data_ptr() == right.data_ptr())
