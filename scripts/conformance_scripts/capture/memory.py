"""The script's tensors as a program's storages and views, and the writes to them between steps."""

import ctypes
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import torch
from conformance_worker.protocol import Json
from conformance_worker.tensors import DTYPE_NAMES, contiguous_strides, size_of

from conformance_scripts.capture.code import UncapturableError
from conformance_scripts.capture.names import Names

# In hexadecimal this is half of what a case file may hold.
MAX_MEBIBYTES = 64


@dataclass
class _Storage:
    name: str
    dtype: torch.dtype
    real: torch.UntypedStorage
    tensors: list[torch.Tensor] = field(default_factory=list)
    specs: list[Json] = field(default_factory=list)
    # What the program's copy holds after the last step, and how often it had been written to.
    contents: bytes = b""
    versions: list[int] = field(default_factory=list)

    def read(self) -> bytes:
        host = self.real.cpu()
        size = host.nbytes() - host.nbytes() % size_of(self.dtype)
        return ctypes.string_at(host.data_ptr(), size) if size else b""

    def read_versions(self) -> list[int]:
        return [0 if tensor.is_inference() else tensor._version for tensor in self.tensors]


class Memory:
    def __init__(self, names: Names) -> None:
        self._storages: list[tuple[str, torch.dtype, bytes]] = []
        self.tensors: list[Json] = []
        # In bytes, of all the storages.
        self.size = 0
        self._names = names
        self._known: dict[int, _Storage] = {}

    def storages(self) -> list[Json]:
        return [
            {"name": name, "dtype": DTYPE_NAMES[dtype], "bytes": contents.hex()}
            for name, dtype, contents in self._storages
        ]

    def expect_room(self, tensors: Iterable[torch.Tensor]) -> None:
        dense = (tensor for tensor in tensors if _is_dense(tensor))
        sizes = {(real := tensor.untyped_storage())._cdata: real.nbytes() for tensor in dense}
        _expect_within_limit(self.size + sum(sizes[key] for key in sizes.keys() - self._known))

    def name_of(self, tensor: torch.Tensor, stem: str) -> str:
        """The program's tensor for this one, which is copied when it is first seen."""
        layout = _layout(tensor)
        real = tensor.untyped_storage()
        storage = self._known.get(real._cdata)
        if storage is not None:
            for other, spec in zip(storage.tensors, storage.specs, strict=True):
                if other is tensor and layout.items() <= spec.items():
                    return str(spec["name"])
        name = self._names.outer(stem)
        if storage is None:
            storage = _Storage(self._names.outer(f"{name}_data"), tensor.dtype, real)
            storage.contents = self._store(storage.name, storage)
            self._known[real._cdata] = storage
        storage.tensors.append(tensor)
        storage.specs.append({"name": name, "storage": storage.name, **layout})
        storage.versions.append(storage.read_versions()[-1])
        self.tensors.append(storage.specs[-1])
        return name

    def writes(self) -> list[Json]:
        """The steps that repeat what the script has written since `settle`."""
        steps = []
        for storage in self._known.values():
            if storage.read_versions() == storage.versions and storage.read() == storage.contents:
                continue
            if storage.real.nbytes() < len(storage.contents):
                raise UncapturableError("a program cannot shrink a tensor's storage")
            target = self._whole(storage)
            source = {**target, "name": self._names.outer(f"new_{target['name']}")}
            source |= {
                "storage": self._names.outer(f"{source['name']}_data"),
                "requires_grad": False,
            }
            self._store(source["storage"], storage)
            self.tensors.append(source)
            steps.append({"mutate": target["name"], "source": source["name"]})
        self.settle()
        return steps

    def settle(self) -> None:
        """Takes note that the program's storages now hold what the script's do."""
        for storage in self._known.values():
            storage.contents = storage.read()
            storage.versions = storage.read_versions()

    def _store(self, name: str, storage: _Storage) -> bytes:
        self.size += storage.real.nbytes()
        _expect_within_limit(self.size)
        contents = storage.read()
        self._storages.append((name, storage.dtype, contents))
        return contents

    def _whole(self, storage: _Storage) -> Json:
        """A tensor that shows each element of the storage once."""
        count = len(storage.contents) // size_of(storage.dtype)
        flat = {"storage": storage.name, "dtype": DTYPE_NAMES[storage.dtype], "offset": 0}
        for spec in self.tensors:
            if (
                flat.items() <= spec.items()
                and torch.Size(spec["sizes"]).numel() == count
                and spec["strides"] == contiguous_strides(spec["sizes"])
            ):
                return spec
        name = self._names.outer(f"all_{storage.name}")
        self.tensors.append({"name": name, **flat, "sizes": [count], "strides": [1]})
        return self.tensors[-1]


def _expect_within_limit(size: int) -> None:
    if size > MAX_MEBIBYTES << 20:
        raise UncapturableError(
            f"the tensors exceed the limit of {MAX_MEBIBYTES} MiB in all, "
            f"with {math.ceil(size / 2**20)} MiB"
        )


def _is_dense(tensor: torch.Tensor) -> bool:
    is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter)
    return is_plain and tensor.layout == torch.strided and not (tensor.is_nested or tensor.is_meta)


def _layout(tensor: torch.Tensor) -> Json:
    if type(tensor) not in (torch.Tensor, torch.nn.Parameter):
        raise UncapturableError(f"a program cannot hold a {type(tensor).__name__}")
    if not _is_dense(tensor):
        raise UncapturableError("a program holds only dense tensors that have data")
    if tensor.dtype not in DTYPE_NAMES:
        raise UncapturableError(f"a program cannot hold a tensor of {tensor.dtype}")
    return {
        "dtype": DTYPE_NAMES[tensor.dtype],
        "sizes": list(tensor.shape),
        "strides": list(tensor.stride()),
        "offset": tensor.storage_offset(),
        "conj": tensor.is_conj(),
        "neg": tensor.is_neg(),
        "requires_grad": tensor.requires_grad,
    }
