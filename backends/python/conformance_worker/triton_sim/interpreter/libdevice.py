"""NVIDIA's library of mathematical functions, each computed in double precision and rounded."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from conformance_worker.triton_sim import limits
from conformance_worker.triton_sim.interpreter.numbers import Array, fused_multiply_add

Function = Callable[..., Any]


def _from_torch(function: Function) -> Function:
    return lambda *arrays: function(*(torch.from_numpy(np.array(x)) for x in arrays)).numpy()


def _ilogb(x: Array) -> Array:
    integers = np.iinfo(np.int32)
    special = [np.isinf(x), (x == 0) | np.isnan(x)]
    return np.select(special, [integers.max, integers.min], np.frexp(x)[1] - 1)


_LIKE_NUMPY = (
    "cbrt ceil copysign cos cosh exp exp2 expm1 fabs floor fmax fmin fmod hypot isinf isnan ldexp"
    " log log10 log1p log2 rint signbit sin sinh sqrt tan tanh trunc"
)
_LIKE_TORCH = "erf erfc erfcx erfinv"

_ROUNDED: dict[str, Function] = {
    **{name: getattr(np, name) for name in _LIKE_NUMPY.split()},
    **{name: _from_torch(getattr(torch.special, name)) for name in _LIKE_TORCH.split()},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "tan2")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sinh", "cosh", "tanh")},
    **{
        name: _from_torch(getattr(torch.special, f"bessel_{name}"))
        for name in ("j0", "j1", "y0", "y1")
    },
    "cyl_bessel_i0": _from_torch(torch.special.i0),
    "cyl_bessel_i1": _from_torch(torch.special.i1),
    "dmul_rn": np.multiply,
    "fmul_rn": np.multiply,
    "ilogb": _ilogb,
    "isinfd": np.isinf,
    "isnand": np.isnan,
    "lgamma": _from_torch(torch.lgamma),
    "llrint": np.rint,
    "nearbyint": np.rint,
    "pow": np.power,
    "powi": np.power,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "signbitd": np.signbit,
}
_IN_OWN_WIDTH: dict[str, Function] = {"fma": fused_multiply_add, "nextafter": np.nextafter}


def call(symbol: str, arguments: list[Array]) -> Array:
    stem = symbol.removeprefix("__nv_").removeprefix("fast_")
    # The form for single precision ends in an `f`, and so does `erf`.
    for name in (stem, stem.removesuffix("f")):
        if name in _IN_OWN_WIDTH:
            return np.asarray(_IN_OWN_WIDTH[name](*arguments))
        if name in _ROUNDED:
            widened = [x.astype(np.float64) if x.dtype.kind == "f" else x for x in arguments]
            return np.asarray(_ROUNDED[name](*widened))
    limits.refuse(f"libdevice's {symbol} is not simulated")
