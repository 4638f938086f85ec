"""Fake kernels, which predict a result's dtype and strides. One that is off asks the real kernel.

So does that of an operator which has been left to its eager kernel, because Inductor asserts that
the prediction holds.
"""

import contextlib
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._pytree import tree_flatten, tree_map, tree_unflatten

from conformance_worker.parts.hooks import hooked, is_compiling_program
from conformance_worker.parts.ledger import Ledger, Part, Rank, source_of
from conformance_worker.parts.operators import (
    DECOMPOSITION,
    LOWERING,
    is_off,
    part_name,
    shares_memory,
    tensors_in,
)

_KIND = "fake kernel"
_UNPREDICTABLE = ("nondeterministic_seeded", "dynamic_output_shape", "data_dependent_output")


def watch(ledger: Ledger) -> contextlib.AbstractContextManager[None]:
    depth = 0

    def dispatch(original: Any, mode: Any, operator: Any, types: Any, *call: Any) -> Any:
        nonlocal depth
        depth += 1
        try:
            predicted = original(mode, operator, types, *call)
        finally:
            depth -= 1
        # What a fake kernel calls is its own business.
        if depth > 0 or not is_compiling_program() or not _is_comparable(operator, predicted):
            return predicted
        fakes, structure = tree_flatten(predicted)
        reals = _real_results(operator, *call)
        if len(reals) != len(fakes) or not any(map(_differs, fakes, reals)):
            return predicted
        kinds = (_KIND, LOWERING, DECOMPOSITION)
        if not any(is_off(ledger, kind, operator) for kind in kinds):
            ledger.note(Part(part_name(_KIND, operator), Rank.FAKE_KERNEL, _source(operator)))
            return predicted
        with mode:
            return tree_unflatten(list(map(_corrected, fakes, reals)), structure)

    return hooked("torch._subclasses.fake_tensor:FakeTensorMode", "dispatch", dispatch)


def _is_comparable(operator: Any, predicted: object) -> bool:
    return (
        getattr(operator, "namespace", "") == "aten"
        and bool(tensors_in(predicted))
        and not shares_memory(operator)
        and not any(tag.name in _UNPREDICTABLE for tag in operator.tags)
    )


def _source(operator: Any) -> str:
    return source_of(operator.py_kernels.get(torch._C.DispatchKey.Meta))


def _example(value: Any) -> Any:
    """A real value like a fake one. Looking at a symbol's hint adds no guard."""
    if isinstance(value, torch.SymInt | torch.SymFloat | torch.SymBool):
        return value.node.hint
    if not isinstance(value, torch.Tensor):
        return value
    sizes, strides = (list(map(_example, each)) for each in (value.shape, value.stride()))
    tensor = torch.empty_strided(sizes, strides, dtype=value.dtype, device=value.device)
    tensor.untyped_storage().fill_(0)
    torch._C._set_conj(tensor, value.is_conj())
    torch._C._set_neg(tensor, value.is_neg())
    return tensor


def _real_results(operator: Any, arguments: Any = (), keywords: Any = None) -> list[Any]:
    """Empty if the kernel refuses zeros, or a size is not known."""
    with (
        contextlib.suppress(Exception),
        _disable_current_modes(),
        torch.no_grad(),
        torch._C._DisablePythonDispatcher(),
    ):
        arguments, keywords = tree_map(_example, (arguments, dict(keywords or {})))
        return list(tree_flatten(operator(*arguments, **keywords))[0])
    return []


def _differs(fake: Any, real: Any) -> bool:
    if not (isinstance(fake, torch.Tensor) and isinstance(real, torch.Tensor)):
        return False
    sizes, strides = (list(map(_example, each)) for each in (fake.shape, fake.stride()))
    if sizes != list(real.shape) or fake.layout != torch.strided:
        return False
    steps = zip(sizes, strides, real.stride(), strict=True)
    has_other_strides = real.numel() > 0 and any(size > 1 and a != b for size, a, b in steps)
    return has_other_strides or fake.dtype != real.dtype


def _corrected(fake: Any, real: Any) -> Any:
    """Dense in the real result's order, so that its strides can stay symbolic."""
    if not _differs(fake, real):
        return fake
    strides, step = [1] * real.dim(), 1
    for dimension in sorted(range(real.dim()), key=lambda each: (real.stride(each), -each)):
        strides[dimension] = step
        step = step * fake.shape[dimension]
    return torch.empty_strided(fake.shape, strides, dtype=real.dtype, device=fake.device)
