"""Hears the gradients of the tensors that compiled calls were given or reached."""

import collections
import contextlib
from collections.abc import Callable, Iterator

import torch
from torch.utils.weak import WeakIdKeyDictionary

from conformance_scripts.comparison.reach import Place
from conformance_scripts.comparison.record import GradientKey
from conformance_scripts.comparison.tensors import unnoticed

Hook = Callable[[torch.Tensor | None], torch.Tensor | None]
# It may return the gradient that the backward pass is to go on with.
Listener = Callable[[GradientKey, torch.Tensor], torch.Tensor | None]


class GradientWatch:
    def __init__(self, untraced: Callable[[Hook], Hook]) -> None:
        self._untraced = untraced
        self._settled = WeakIdKeyDictionary()
        self._leaves = WeakIdKeyDictionary()
        self._visits: collections.Counter[GradientKey] = collections.Counter()
        self._listener: Listener | None = None

    def add(self, step: int, given: dict[Place, torch.Tensor]) -> set[GradientKey]:
        """Returns the keys of those that are new."""
        keys = set()
        for place, tensor in given.items():
            if tensor.requires_grad and tensor not in self._settled:
                self._settled[tensor] = True
                keys.add(key := GradientKey(step, place))
                if tensor.is_leaf:
                    self._leaves[tensor] = key
                else:
                    tensor.register_hook(self._hook_for(key))
        return keys

    def rule_out(self, left: dict[Place, torch.Tensor]) -> None:
        """In eager a hook on what a call has computed would also hear what flows inside it."""
        for tensor in left.values():
            if not tensor.is_leaf:
                self._settled[tensor] = True

    @contextlib.contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        """Leaves have their hooks only meanwhile, so that neither script nor compiler sees them."""
        with unnoticed():
            leaves = [(leaf, key) for leaf, key in self._leaves.items() if leaf.requires_grad]
            handles = [leaf.register_hook(self._hook_for(key)) for leaf, key in leaves]
        self._visits.clear()
        self._listener = listener
        try:
            yield
        finally:
            self._listener = None
            for handle in handles:
                handle.remove()

    def _hook_for(self, key: GradientKey) -> Hook:
        def hook(value: torch.Tensor | None) -> torch.Tensor | None:
            # What a backward inside a call leaves behind is among that call's writes.
            if value is None or self._listener is None:
                return None
            self._visits[key] += 1
            return self._listener(key._replace(visit=self._visits[key] - 1), value)

        return self._untraced(hook)
