"""Triton's numbers as NumPy's, which has neither bfloat16 nor floats of eight bits."""

import ctypes
from typing import Any

import numpy as np
import torch
import triton.language as tl
from triton.runtime.interpreter import TensorHandle, _get_np_dtype

Array = np.ndarray[Any, Any]

# The interpreter keeps these as their bits.
_FOREIGN = {
    tl.bfloat16: torch.bfloat16,
    tl.float8e4nv: torch.float8_e4m3fn,
    tl.float8e5: torch.float8_e5m2,
}


def is_foreign(kind: Any) -> bool:
    return kind in _FOREIGN


def decode(handle: TensorHandle) -> Array:
    foreign = _FOREIGN.get(handle.dtype.scalar)
    data: Array = handle.data
    return data if foreign is None else _tensor(data).view(foreign).float().numpy()


def encode(values: Array, kind: Any) -> TensorHandle:
    """Floats round to the nearest, and integers wrap around."""
    kind = kind.scalar
    if (foreign := _FOREIGN.get(kind)) is None:
        return TensorHandle(values.astype(_get_np_dtype(kind), copy=False), kind)
    numbers = _tensor(values).float()
    if foreign.itemsize == 1:
        # The instruction is `cvt.rn.satfinite`.
        numbers = numbers.clamp(torch.finfo(foreign).min, torch.finfo(foreign).max)
    bits = torch.uint8 if foreign.itemsize == 1 else torch.uint16
    return TensorHandle(numbers.to(foreign).view(bits).numpy(), kind)


def truncate(values: Array, kind: Any) -> TensorHandle:
    """As `cvt.rzi`, which saturates, and which has no form for fewer than 16 bits."""
    bits = max(kind.scalar.int_bitwidth, 16)
    limits = np.iinfo(f"{'int' if kind.scalar.is_int_signed() else 'uint'}{bits}")
    wide = np.nan_to_num(values.astype(np.longdouble), nan=0)
    clipped = np.clip(wide, np.longdouble(limits.min), np.longdouble(limits.max))
    return encode(clipped.astype(limits.dtype), kind)


def _from_libm(name: str, number: Any) -> Any:
    function = getattr(ctypes.CDLL("libm.so.6"), name)
    function.argtypes, function.restype = [number] * 3, number
    return np.frompyfunc(function, 3, 1)


_FMA = _from_libm("fma", ctypes.c_double)


def fused_multiply_add(x: Array, y: Array, z: Array) -> Array:
    """In double precision, which holds the product of two narrower floats exactly."""
    result: Array = _FMA(x, y, z) if x.dtype == np.float64 else x.astype(np.float64) * y + z
    return result.astype(np.float64)


def _tensor(values: Array) -> torch.Tensor:
    return torch.from_numpy(np.array(values))
