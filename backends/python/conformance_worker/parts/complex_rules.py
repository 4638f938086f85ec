"""The complex wrapper's rules. One that is off leaves its operator to the complex kernel."""

import contextlib
from typing import Any

from torch.utils._pytree import tree_map

from conformance_worker.parts.hooks import find, hooked
from conformance_worker.parts.ledger import Ledger, Part, Rank, source_of
from conformance_worker.parts.operators import part_name, shares_memory, tensors_in

_COMMON = "torch._subclasses.complex_tensor._ops.common"


def watch(ledger: Ledger) -> contextlib.AbstractContextManager[None]:
    def dispatch(
        original: Any, mode: Any, operator: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        common = find(_COMMON)
        is_complex = any(tensor.dtype.is_complex for tensor in tensors_in((args, kwargs)))
        if is_complex and not shares_memory(operator):
            source = source_of(common.lookup_complex(operator))
            if not ledger.allows(
                Part(part_name("complex rule", operator), Rank.COMPLEX_RULE, source)
            ):
                args, kwargs = tree_map(common._as_interleaved, (args, kwargs or {}))
                return tree_map(common._as_complex_tensor, operator(*args, **kwargs))
        return original(mode, operator, types, args, kwargs)

    return hooked(f"{_COMMON}:WrapComplexMode", "__torch_dispatch__", dispatch)
