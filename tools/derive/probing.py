"""Asks eager how far a sample can be changed: its dtypes, its sizes, and what has a gradient."""

import contextlib
import copy
import dataclasses
import string
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from derive import schemas
from derive.inputs import Ranges, describe
from derive.recording import DTYPES, Call, Name, Sample, leaves, map_leaves
from derive.schemas import Unusable


def succeeds(attempt: Callable[[], Any]) -> bool:
    with contextlib.suppress(Exception):
        return attempt() is not False
    return False


def _category(dtype: torch.dtype) -> int:
    return 2 if dtype.is_complex else int(dtype.is_floating_point)


class _Tags(TorchDispatchMode):  # type: ignore[misc]
    """Collects the tags of the kernels that run."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: set[Any] = set()

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.seen.update(op.tags)
        return op(*args, **kwargs or {})


class Template:
    """A sample with names for all that can change."""

    def __init__(self, sample: Sample, ranges: Ranges) -> None:
        self.inputs = {name: describe(sample, name, ranges) for name in sample.inputs()}
        self.letters: dict[str, int] = {}
        self.recorded = self.sample = sample
        dtypes = {sample.dtype.to_real(): Name("real"), sample.dtype: Name("own")}
        self._rename(lambda _, leaf: dtypes.get(leaf, leaf) if type(leaf) is torch.dtype else leaf)
        self.dtypes = [dtype for dtype in DTYPES if self._takes(dtype)]
        if not self.dtypes:
            raise Unusable("eager refuses it on other values")
        self.dtype = sample.dtype if sample.dtype in self.dtypes else self.dtypes[-1]
        # Pivots, offsets and the like are right only for the sizes that they were made for.
        self.rigid = any(schemas.is_unchecked(call.op) for call in sample.calls) or any(
            item.values and not item.recorded.is_floating_point() for item in self.inputs.values()
        )
        if not self.rigid:
            self._free_sizes()
        for name, item in self.inputs.items():
            item.constant = not self.differentiates([name], self.dtype)
        free = [name for name, item in self.inputs.items() if not item.constant]
        self.real_gradient = torch.complex128 in self.dtypes and not self.differentiates(
            free, torch.complex128
        )

    def bind(self, dtype: torch.dtype, letters: dict[str, int] | None = None) -> dict[str, Any]:
        letters = self.letters | (letters or {})
        torch.default_generator.manual_seed(0)
        tensors = {name: item.make(dtype, letters) for name, item in self.inputs.items()}
        return {"own": dtype, "real": dtype.to_real(), **letters, **tensors}

    def tags(self) -> set[Any]:
        bound = self.bind(self.dtype)
        with _Tags() as tags, contextlib.suppress(Exception):
            self.sample.run(bound)
        return set(tags.seen)

    def differentiates(self, names: list[str], dtype: torch.dtype) -> bool:
        def attempt() -> None:
            bound = self.bind(dtype)
            tensors = [bound[name].requires_grad_() for name in names]
            outputs = [item for item in self.sample.run(bound) if getattr(item, "grad_fn", None)]
            if outputs:
                loss = sum(output.abs().sum() for output in outputs)
                torch.autograd.grad(loss, tensors, allow_unused=True)

        return not any(self.inputs[name].written for name in names) and succeeds(attempt)

    def _takes(self, dtype: torch.dtype) -> bool:
        # Python may take another way for another kind of dtype.
        if len(self.sample.calls) > 1 and _category(dtype) != _category(self.sample.dtype):
            return False
        given = leaves([list(call.arguments.values()) for call in self.sample.calls])
        if Name("own") not in given and all(item.dtype != "own" for item in self.inputs.values()):
            first = next((item.recorded for item in self.inputs.values()), None)
            made = (
                self.sample.values.get(self.sample.calls[-1].results[0]) if first is None else first
            )
            if dtype != getattr(made, "dtype", self.sample.dtype):
                return False
        return succeeds(lambda: self.sample.run(self.bind(dtype)))

    def _rename(self, change: Callable[[str, Any], Any]) -> None:
        """Replaces each leaf of each argument by `change(role, leaf)`."""

        def changed(call: Call) -> Call:
            roles = {
                item.name: schemas.role_of(call.op, item) for item in schemas.parameters(call.op)
            }
            arguments = {
                name: map_leaves(value, lambda leaf, name=name: change(roles[name], leaf))  # type: ignore[misc]
                for name, value in call.arguments.items()
            }
            return Call(call.op, arguments, call.results)

        self.sample = dataclasses.replace(self.sample, calls=list(map(changed, self.sample.calls)))

    def _free_sizes(self) -> None:
        """A size is tried on each axis alone, then everywhere, then among the arguments too."""
        places: dict[int, set[int]] = {}
        for item in self.inputs.values():
            for axis, size in enumerate(item.recorded.shape, -item.recorded.dim()):
                if size > 1:
                    places.setdefault(size, set()).add(axis)
        for size, axes in places.items():
            if len(axes) > 1:
                axes = {axis for axis in sorted(axes) if not self._free(size, {axis}, False)}
            if axes and not self._free(size, axes, False):
                self._free(size, axes, True)

    def _free(self, size: int, axes: set[int], in_arguments: bool) -> bool:
        letter = string.ascii_lowercase[len(self.letters)]
        trial = copy.copy(self)
        trial.letters = self.letters | {letter: size}
        trial.inputs = {}
        for name, item in self.inputs.items():
            sizes = [
                letter if old == size and axis in axes and not item.values else old
                for axis, old in enumerate(item.sizes, -len(item.sizes))
            ]
            trial.inputs[name] = dataclasses.replace(item, sizes=sizes)
        if in_arguments:
            trial._rename(
                lambda role, leaf: Name(letter) if role == "count" and leaf == size else leaf
            )
        is_used = any(letter in item.sizes for item in trial.inputs.values())
        if is_used and succeeds(
            lambda: trial.sample.run(trial.bind(self.dtype, {letter: size + 1}))
        ):
            self.letters, self.inputs, self.sample = trial.letters, trial.inputs, trial.sample
            return True
        return False
