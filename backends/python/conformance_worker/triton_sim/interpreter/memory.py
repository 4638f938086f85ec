"""The memory of one launch, in which each access is checked against its own argument."""

from typing import Any

import numpy as np
import torch
from triton.runtime.interpreter import TensorHandle

from conformance_worker.triton_sim.faults import IllegalAccessError, LaunchError
from conformance_worker.triton_sim.interpreter.numbers import Array

# Each argument points into the middle of a region of its own, so that a stray pointer cannot land
# in the buffer beside it.
_REGION_BITS = 48


def _storage_of(tensor: torch.Tensor) -> tuple[int, int]:
    """Its size and address. A tensor with no memory, such as a lazy zero, is a null pointer."""
    storage = tensor.untyped_storage()
    return (storage.nbytes(), storage.data_ptr()) if tensor.data_ptr() else (0, 0)


class Memory:
    def __init__(self) -> None:
        # By region: the first byte of the storage as the kernel sees it, its size, and where it is.
        self._storages = np.zeros((3, 1), np.uint64)

    def map(self, tensor: Any, pointer_type: Any) -> TensorHandle:
        if not isinstance(tensor, torch.Tensor):
            raise LaunchError(f"a kernel is given a {type(tensor).__name__} for a pointer")
        size, address = _storage_of(tensor)
        start = (2 * self._storages.shape[1] + 1) << (_REGION_BITS - 1)
        column = np.array([[start], [size], [address]], np.uint64)
        self._storages = np.hstack([self._storages, column])
        pointer = start + tensor.storage_offset() * tensor.element_size()
        return TensorHandle(np.array([pointer], np.uint64), pointer_type)

    def resolve(self, access: str, pointers: TensorHandle, mask: Array) -> TensorHandle:
        """The same pointers in this process. Raises if one that the mask keeps is out of bounds."""
        regions = (pointers.data >> np.uint64(_REGION_BITS)).astype(np.intp)
        start, size, address = self._storages.take(regions, axis=1, mode="clip")
        # One that lies before the start wraps around, and so is too large as well.
        offsets = pointers.data - start
        width = max(1, pointers.get_element_ty().primitive_bitwidth // 8)
        stray = mask & ((offsets >= size) | (size - offsets < width))
        if stray.any():
            offset, size = offsets[stray].view(np.int64)[0], size[stray][0]
            raise IllegalAccessError(
                f"a kernel {access} out of bounds\n\nThat is at byte {offset} of {size}."
            )
        return TensorHandle(address + offsets, pointers.dtype)
