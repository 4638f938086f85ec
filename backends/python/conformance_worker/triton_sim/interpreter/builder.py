"""The interpreter's instructions, where NumPy's answer is not the GPU's."""

from collections.abc import Callable
from typing import Any

import numpy as np
import triton.language as tl
from triton._C.libtriton import ir
from triton.runtime.interpreter import InterpreterBuilder, InterpreterOptions
from triton.runtime.interpreter import TensorHandle as Handle

from conformance_worker.triton_sim import limits
from conformance_worker.triton_sim.faults import DeviceAssertionError
from conformance_worker.triton_sim.interpreter import libdevice
from conformance_worker.triton_sim.interpreter.memory import Memory
from conformance_worker.triton_sim.interpreter.numbers import (
    Array,
    decode,
    encode,
    fused_multiply_add,
    is_foreign,
    truncate,
)

# What Inductor writes in PTX itself.
_ASSEMBLY: dict[str, Callable[..., Array]] = {
    "fma.rn.f32 $0, $1, $2, $3;": fused_multiply_add,
    "rcp.approx.ftz.f32 $0, $1;": np.reciprocal,
}


class _Results:
    """What the compiler's builder returns for an instruction that may have several results."""

    def __init__(self, only: Handle) -> None:
        self.get_result = lambda _: only


def _dense(handle: Handle) -> Handle:
    """The stock atomics ignore strides, and so would read past a value that was broadcast."""
    return Handle(np.ascontiguousarray(handle.data), handle.dtype)


def _frem(x: Array, y: Array) -> Array:
    """PTX has no such instruction, and LLVM writes `div.rn`, `cvt.rzi` and `fma`."""
    return np.where(np.isinf(y), x, fused_multiply_add(-np.trunc(x / y), y, x))


def _extremum(choose: Any, prefers_negative: bool) -> Callable[..., Handle]:
    """On a GPU, -0 is less than 0."""

    def function(x: Array, y: Array) -> Array:
        return np.where(x == y, np.where(np.signbit(x) == prefers_negative, x, y), choose(x, y))

    return lambda builder, left, right: builder.binary_op(left, right, function)


class Builder(InterpreterBuilder):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        # As Inductor compiles: with assertions, and with integers that may overflow.
        self.options = InterpreterOptions(debug=True, sanitize_overflow=False)
        self.memory = Memory()

    def get_bf16(self, value: float) -> Handle:
        return encode(np.array([value]), tl.bfloat16)

    def get_all_ones_value(self, kind: Any) -> Handle:
        return encode(np.array([-1]), kind)

    def cast_impl(self, source: Handle, kind: Any) -> Handle:
        if source.dtype.scalar.is_floating() and kind.scalar.is_int():
            return truncate(decode(source), kind)
        return encode(decode(source), kind)

    def create_fp_to_fp(self, source: Handle, kind: Any, rounding: Any) -> Handle:
        if rounding == ir.ROUNDING_MODE.RTZ:
            limits.refuse("rounding towards zero is not simulated")
        return self.cast_impl(source, kind)

    def unary_op(self, operand: Handle, function: Any) -> Handle:
        return encode(function(decode(operand)), operand.dtype)

    def binary_op(self, left: Handle, right: Handle, function: Any) -> Handle:
        if left.dtype.scalar == tl.int1:
            # Arithmetic on one bit wraps around, where NumPy's sum of Booleans is an `or`.
            bits = function(left.data.astype(np.uint8), right.data.astype(np.uint8))
            return encode(bits & 1, tl.int1)
        result = function(decode(left), decode(right))
        return encode(result, tl.int1 if result.dtype == bool else left.dtype)

    def create_frem(self, left: Handle, right: Handle) -> Handle:
        x, y = decode(left), decode(right)
        # LLVM widens half precision for it.
        wide = np.promote_types(x.dtype, np.float32)
        return encode(_frem(x.astype(wide), y.astype(wide)).astype(wide), left.dtype)

    create_minimumf = _extremum(np.minimum, prefers_negative=True)
    create_minnumf = _extremum(np.fmin, prefers_negative=True)
    create_maximumf = _extremum(np.maximum, prefers_negative=False)
    create_maxnumf = _extremum(np.fmax, prefers_negative=False)

    def create_dot(self, left: Handle, right: Handle, total: Handle, *_: Any) -> Handle:
        start = decode(total)
        return encode(
            np.matmul(decode(left), decode(right), dtype=start.dtype) + start, total.dtype
        )

    def create_fma(self, x: Handle, y: Handle, z: Handle) -> Handle:
        return encode(fused_multiply_add(decode(x), decode(y), decode(z)), z.dtype)

    def create_extern_elementwise(
        self, _library: str, _path: str, symbol: str, arguments: list[Handle], kind: Any, *_: Any
    ) -> Handle:
        result = libdevice.call(symbol, [decode(argument) for argument in arguments])
        is_rounded = result.dtype.kind == "f" and kind.scalar.is_int()
        return truncate(result, kind) if is_rounded else encode(result, kind)

    def create_inline_asm(
        self, text: str, _constraints: str, arguments: list[Handle], kinds: list[Any], *_: Any
    ) -> _Results:
        if text not in _ASSEMBLY:
            limits.refuse(f"the PTX '{text}' is not simulated")
        return _Results(encode(_ASSEMBLY[text](*map(decode, arguments)), kinds[0]))

    def create_assert(self, condition: Handle, message: str) -> None:
        if not condition.data.all():
            raise DeviceAssertionError(f"device-side assert triggered: {message}")

    def create_masked_load(self, pointers: Handle, mask: Handle, *rest: Any, **more: Any) -> Any:
        pointers = self.memory.resolve("reads", pointers, mask.data)
        return super().create_masked_load(pointers, mask, *rest, **more)

    def create_masked_store(self, pointers: Handle, values: Handle, mask: Handle, *_: Any) -> None:
        pointers = self.memory.resolve("writes", pointers, mask.data)
        super().create_masked_store(pointers, values, mask, None, None)

    def create_atomic_cas(self, pointers: Handle, old: Handle, new: Handle, *rest: Any) -> Any:
        pointers = self.memory.resolve("writes", pointers, np.array(True))
        return super().create_atomic_cas(*map(_dense, (pointers, old, new)), *rest)

    def create_atomic_rmw(
        self, operation: Any, pointers: Handle, values: Handle, mask: Handle, *rest: Any
    ) -> Any:
        if is_foreign(values.dtype) or values.dtype == tl.float16:
            return self._add_one_by_one(pointers, values, mask)
        pointers = self.memory.resolve("writes", pointers, mask.data)
        return super().create_atomic_rmw(operation, *map(_dense, (pointers, values, mask)), *rest)

    def _add_one_by_one(self, pointers: Handle, values: Handle, mask: Handle) -> Handle:
        """The only atomic operation on half precision. Each round takes one lane per address."""
        waiting, before = mask.data.copy(), np.zeros_like(values.data)
        while waiting.any():
            _, firsts = np.unique(pointers.data[waiting], return_index=True)
            turn = Handle(np.zeros_like(waiting), tl.int1)
            turn.data.flat[np.flatnonzero(waiting)[firsts]] = True
            old = self.create_masked_load(pointers, turn, None, None, None, False)
            self.create_masked_store(pointers, self.create_fadd(old, values), turn)
            before[turn.data] = old.data[turn.data]
            waiting &= ~turn.data
        return Handle(before, values.dtype)
