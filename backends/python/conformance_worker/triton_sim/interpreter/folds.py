"""Reductions and scans, as trees over whole arrays.

Like a GPU's, they always call the kernel's own combining function, and regroup its calls. The stock
ones call it once for each element, or put one of NumPy's functions in its place.
"""

from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime.interpreter import TensorHandle

from conformance_worker.triton_sim.interpreter.numbers import Array


def reduce(inputs: Any, axis: Any, combine_fn: Any, keep_dims: Any = False, **_: Any) -> Any:
    if isinstance(inputs, tl.tensor):
        return reduce((inputs,), axis, combine_fn, keep_dims)[0]
    fold, axis = _Fold(inputs, combine_fn), tl.core._unwrap_if_constexpr(axis)
    arrays = fold.arrays
    axes = tuple(range(arrays[0].ndim)) if axis is None else (axis,)
    for each in axes:
        # The sizes of a block are powers of two.
        while arrays[0].shape[each] > 1:
            lower, upper = zip(*(np.split(array, 2, each) for array in arrays), strict=True)
            arrays = fold.combine(lower, upper)
    return fold.tensors(arrays if keep_dims else [array.squeeze(axes) for array in arrays])


def associative_scan(
    inputs: Any, axis: Any, combine_fn: Any, reverse: Any = False, **_: Any
) -> Any:
    if isinstance(inputs, tl.tensor):
        return associative_scan((inputs,), axis, combine_fn, reverse)[0]
    fold, axis = _Fold(inputs, combine_fn), tl.core._unwrap_if_constexpr(axis)
    arrays = [np.flip(array, axis) if reverse else array for array in fold.arrays]
    length = arrays[0].shape[axis]
    places: Array = np.indices(arrays[0].shape, sparse=True)[axis]
    for distance in (1 << level for level in range(length.bit_length() - 1)):
        combined = fold.combine([np.roll(array, distance, axis) for array in arrays], arrays)
        arrays = [
            np.where(places >= distance, *pair) for pair in zip(combined, arrays, strict=True)
        ]
    return fold.tensors([np.flip(array, axis) if reverse else array for array in arrays])


class _Fold:
    def __init__(self, inputs: Any, function: Any) -> None:
        self.arrays: list[Array] = [tensor.handle.data for tensor in inputs]
        self._kinds = [tensor.dtype for tensor in inputs]
        self._function = function

    def combine(self, left: Any, right: Any) -> list[Array]:
        results = self._function(*self.tensors(left), *self.tensors(right))
        results = [results] if isinstance(results, tl.tensor) else results
        return [np.broadcast_to(result.handle.data, left[0].shape) for result in results]

    def tensors(self, arrays: Any) -> tuple[tl.tensor, ...]:
        def tensor(array: Array, kind: Any) -> tl.tensor:
            handle = TensorHandle(np.atleast_1d(array), kind)
            return tl.tensor(handle, tl.block_type(kind, list(array.shape)) if array.ndim else kind)

        return tuple(map(tensor, arrays, self._kinds))
