"""Tensors from a program's JSON form, and back. reports/script/data.cpp prints the same steps."""

import ctypes
from collections import Counter
from typing import Any

import torch

from conformance_worker.protocol import Json

DTYPE_NAMES = {
    getattr(torch, name): name
    for name in (
        *("bool", "uint8", "int8", "int16", "int32", "int64"),
        *("float16", "bfloat16", "float32", "float64", "complex32", "complex64", "complex128"),
    )
}
_SCALAR_DTYPES = {
    bool: torch.bool,
    int: torch.int64,
    float: torch.float64,
    complex: torch.complex128,
}


class Memory:
    """A fresh copy of a program's storages, and its tensors by name."""

    def __init__(self, program: Json) -> None:
        storages = {storage["name"]: storage for storage in program.get("storages", [])}
        tensors = program.get("tensors", [])
        view_counts = Counter(tensor["storage"] for tensor in tensors)
        parameters = _parameter_tensors(program)
        self._bases: dict[str, torch.Tensor] = {}
        self.tensors: dict[str, torch.Tensor] = {}
        for spec in tensors:
            name = spec["storage"]
            if name not in self._bases:
                self._bases[name] = _load(storages[name])
            base = self._bases[name]
            if view_counts[name] == 1 and _covers(spec, base):
                # Compilers treat a view differently from a tensor that owns its memory.
                tensor = base.resize_(spec["sizes"])
            else:
                tensor = _view(spec, base)
            if spec.get("conj"):
                tensor = tensor.conj()
            if spec.get("neg"):
                tensor = torch._neg_view(tensor)
            if spec["name"] in parameters:
                tensor = torch.nn.Parameter(tensor, requires_grad=spec.get("requires_grad", False))
            elif spec.get("requires_grad"):
                tensor = tensor.detach().requires_grad_()
            self.tensors[spec["name"]] = tensor

    def value(self, argument: Any) -> Any:
        """The tensor or Python scalar that a step's argument stands for."""
        if isinstance(argument, str):
            return self.tensors[argument]
        if not isinstance(argument, dict):
            return argument
        if "float" in argument:
            return float(argument["float"])
        return complex(*map(float, argument["complex"]))

    def storage_of(self, tensor: torch.Tensor) -> str | None:
        """The name of the program's storage that `tensor` views, if it has elements and does."""
        shared = (name for name, base in self._bases.items() if _shares_storage(tensor, base))
        return next(shared, None)


class Allocations:
    """Numbers the storages that a run's outputs view."""

    def __init__(self) -> None:
        self._first_views: list[torch.Tensor] = []

    def place_of(self, output: torch.Tensor) -> Json:
        """Where its first element lies, if it has one."""
        if not _has_memory(output):
            return {}
        if not any(_shares_storage(output, view) for view in self._first_views):
            self._first_views.append(output)
        sharing = [_shares_storage(output, view) for view in self._first_views]
        return {
            "allocation": sharing.index(True),
            "byte_offset": output.storage_offset() * output.element_size(),
        }


def _has_memory(tensor: torch.Tensor) -> bool:
    return tensor.numel() > 0 and not tensor._is_zerotensor()


def _shares_storage(tensor: torch.Tensor, other: torch.Tensor) -> bool:
    return _has_memory(tensor) and (
        tensor.untyped_storage().data_ptr() == other.untyped_storage().data_ptr()
    )


def as_tensor(value: object) -> torch.Tensor:
    """A result as it is observed: a Python scalar becomes a 0-dim tensor."""
    if isinstance(value, torch.Tensor):
        return value
    if type(value) not in _SCALAR_DTYPES:
        raise TypeError(f"expected a tensor or a number as a result, not {type(value).__name__}")
    return torch.tensor(value, dtype=_SCALAR_DTYPES[type(value)])


def describe(tensor: torch.Tensor) -> Json:
    """The tensor's dtype, sizes, strides and row-major values."""
    if tensor.dtype not in DTYPE_NAMES:
        raise TypeError(f"a result has the dtype {tensor.dtype}, which programs cannot hold")
    # A copy from a GPU can lose the conj and neg bits. The copy gives a ZeroTensor memory.
    resolved = tensor.detach().resolve_conj().resolve_neg()
    dense = torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu").copy_(resolved)
    size = dense.numel() * dense.element_size()
    return {
        "dtype": DTYPE_NAMES[tensor.dtype],
        "sizes": list(tensor.shape),
        "strides": list(tensor.stride()),
        "bytes": ctypes.string_at(dense.data_ptr(), size).hex() if size else "",
    }


def _load(storage: Json) -> torch.Tensor:
    data = bytes.fromhex(storage["bytes"])
    dtype = getattr(torch, storage["dtype"])
    flat = torch.empty(len(data) // size_of(dtype), dtype=dtype, device="cpu")
    if data:
        ctypes.memmove(flat.data_ptr(), data, len(data))
    return flat.to(torch.empty(0).device)


def size_of(dtype: torch.dtype) -> int:
    return int(torch.empty(0, dtype=dtype).element_size())


def _strides(spec: Json) -> list[int]:
    return list(spec.get("strides") or contiguous_strides(spec["sizes"]))


def contiguous_strides(sizes: list[int]) -> list[int]:
    strides = [1] * len(sizes)
    for axis in reversed(range(1, len(sizes))):
        strides[axis - 1] = strides[axis] * max(sizes[axis], 1)
    return strides


def _covers(spec: Json, base: torch.Tensor) -> bool:
    """Whether the tensor is the whole of its storage, in order."""
    return bool(
        getattr(torch, spec["dtype"]) == base.dtype
        and spec.get("offset", 0) == 0
        and torch.Size(spec["sizes"]).numel() == base.numel()
        and _strides(spec) == contiguous_strides(spec["sizes"])
    )


def _view(spec: Json, base: torch.Tensor) -> torch.Tensor:
    dtype = getattr(torch, spec["dtype"])
    if dtype != base.dtype:
        spare = base.numel() * base.element_size() % size_of(dtype) // base.element_size()
        base = (base[:-spare] if spare else base).view(dtype)
    return base.as_strided(spec["sizes"], _strides(spec), spec.get("offset", 0))


def _parameter_tensors(program: Json) -> set[str]:
    """The tensors that are ever bound to a parameter, and so must be `nn.Parameter`s."""
    states = {s["name"]: s["initial"] for s in program.get("state", []) if s["kind"] == "parameter"}
    later = (step["value"] for step in program["steps"] if step.get("set_state") in states)
    return {*states.values(), *later}
