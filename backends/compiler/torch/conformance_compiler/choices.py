"""Operators that have a lowering, but that eager runs faster on all but small tensors."""

import math

import torch

from conformance_compiler import sizes
from conformance_compiler.spellings import Call, NotLoweredError

_SMALL = 4096
# Eager has oneDNN's or LAPACK's kernel for these, or one without a sort or a matrix of scores.
_TUNED = (
    *("conv", "avg_pool", "max_pool", "adaptive_avg_pool", "scaled_dot_product_attention"),
    *("sort", "argsort", "topk", "kthvalue", "median", "logcumsumexp", "embedding"),
    *("linalg_inv", "linalg_solve", "linalg_det", "linalg_slogdet", "linalg_cholesky"),
    *("linalg_matrix_power", "inverse", "det", "slogdet"),
)
# The compiler multiplies 16-bit floats as singles, and integers without a library.
_PRODUCTS = ("linear", "matmul", "mm", "bmm", "addmm", "baddbmm", "addbmm", "einsum", "tensordot")
_BLAS_DTYPES = (torch.float32, torch.float64, torch.complex64, torch.complex128)


def require_worthwhile(call: Call) -> None:
    large = [
        leaf
        for leaf in torch.utils._pytree.tree_leaves((call.arguments, call.keywords))
        if isinstance(leaf, torch.Tensor) and math.prod(map(sizes.typical, leaf.shape)) > _SMALL
    ]
    lacks_library = call.name in _PRODUCTS and any(each.dtype not in _BLAS_DTYPES for each in large)
    if lacks_library or (large and call.name.startswith(_TUNED)):
        raise NotLoweredError("eager's own kernel is faster at this size")
