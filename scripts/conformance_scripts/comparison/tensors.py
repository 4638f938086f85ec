"""Reads and writes the elements of any kind of tensor, without the script's noticing."""

import contextlib
import ctypes
import mmap
import os
import tempfile
from collections.abc import Iterator
from typing import IO, Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

# Elements that take this much are left in a file until they are needed.
_LARGE_BYTES = 1 << 21


@contextlib.contextmanager
def unnoticed() -> Iterator[None]:
    """Out of reach of modes, transforms and the overrides of subclasses."""
    with torch._C.DisableTorchFunction(), _disable_current_modes(), torch._C._DisableFuncTorch():
        yield


def is_inexact(dtype: torch.dtype) -> bool:
    return bool(dtype.is_floating_point or dtype.is_complex)


def is_wrapper(tensor: torch.Tensor) -> bool:
    """Whether it is of a subclass that runs operators itself."""
    return type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


def is_transformed(tensor: torch.Tensor) -> bool:
    return bool(torch._C._functorch.is_functorch_wrapped_tensor(tensor))


def is_dense(tensor: torch.Tensor) -> bool:
    """Whether sizes and strides over a storage are all that there is to it."""
    if is_wrapper(tensor) or tensor.layout != torch.strided or is_transformed(tensor):
        return False
    return not (
        tensor.is_nested or tensor.is_quantized or tensor.is_meta or tensor._is_zerotensor()
    )


def untransformed(tensor: torch.Tensor) -> torch.Tensor:
    """What lies under torch.func's wrappers, with the axes that are mapped over first."""
    if not is_transformed(tensor):
        return tensor
    inner = torch._C._functorch.get_unwrapped(tensor)
    plain_inner = untransformed(inner)
    if not torch._C._functorch.is_batchedtensor(tensor):
        return plain_inner
    outer_axes = plain_inner.dim() - inner.dim()
    return plain_inner.movedim(outer_axes + torch._C._functorch.maybe_get_bdim(tensor), outer_axes)


def plain(tensor: torch.Tensor) -> torch.Tensor:
    """Its elements, contiguous and on the CPU."""
    if parts := _parts(tensor):
        return torch.cat([plain(part).flatten() for part in parts])
    tensor = tensor.detach()
    if tensor.is_meta:
        return torch.empty(0, dtype=tensor.dtype, device="cpu")
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    elif tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    tensor = tensor.resolve_conj().resolve_neg().cpu().contiguous()
    if tensor.numel() and not tensor.data_ptr():
        raise TypeError("the tensor has no memory of its own")
    return tensor


def overwrite(tensor: torch.Tensor, elements: torch.Tensor) -> bool:
    """The reverse of `plain`, unseen by autograd. False if it cannot be done."""
    if parts := _parts(tensor):
        shapes = [plain(part).shape for part in parts]
        pieces = elements.split([shape.numel() for shape in shapes])
        return all(map(overwrite, parts, map(torch.reshape, pieces, shapes)))
    if not is_dense(tensor):
        return False
    # An expanded tensor cannot be written to as a whole.
    once = tuple(slice(None if stride else 1) for stride in tensor.stride())
    with torch.inference_mode(tensor.is_inference()):
        tensor.data[once].copy_(elements[once])
    return True


def memory_of(dense: torch.Tensor) -> Any:
    """Its bytes, without a copy, and so valid only while the tensor lives."""
    size = dense.numel() * dense.element_size()
    return (ctypes.c_char * size).from_address(dense.data_ptr()) if size else bytearray()


def read_elements(file: IO[bytes], offset: int, dtype: torch.dtype, count: int) -> torch.Tensor:
    size = count * torch.empty(0, dtype=dtype).element_size()
    if size >= _LARGE_BYTES:
        pages = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY, offset=offset)
        return torch.frombuffer(pages, dtype=dtype)
    tensor = torch.empty(count, dtype=dtype, device="cpu")
    file.seek(offset)
    file.readinto(memory_of(tensor))  # type: ignore[attr-defined]
    return tensor


class Shelf:
    """A temporary file, which goes with the last Copy that is in it."""

    def __init__(self) -> None:
        self.file: IO[bytes] | None = None

    def append(self, dense: torch.Tensor) -> int:
        self.file = self.file or tempfile.TemporaryFile()  # noqa: SIM115
        end = self.file.seek(0, os.SEEK_END)
        offset = self.file.seek(end + -end % mmap.ALLOCATIONGRANULARITY)
        self.file.write(memory_of(dense))
        self.file.flush()
        return offset


class Copy:
    """A dense tensor as it is now. A model's weights take no memory in this form."""

    def __init__(self, tensor: torch.Tensor, shelf: Shelf) -> None:
        self.dtype = tensor.dtype
        if tensor.device.type != "cpu" or tensor.numel() * tensor.element_size() < _LARGE_BYTES:
            self._tensor = tensor.detach().clone()
            return
        axes = sorted(range(tensor.dim()), key=tensor.stride, reverse=True)
        self._order = [axes.index(axis) for axis in range(tensor.dim())]
        dense = plain(tensor.permute(axes))
        self._shelf, self._offset = shelf, shelf.append(dense)
        self._tensor = dense.to("meta")

    def get(self) -> torch.Tensor:
        """Not to be written to."""
        like = self._tensor
        if not like.is_meta:
            return like
        assert self._shelf.file is not None
        flat = read_elements(self._shelf.file, self._offset, like.dtype, like.numel())
        return flat.view(like.shape).permute(self._order)


def _parts(tensor: torch.Tensor) -> list[torch.Tensor]:
    """The tensors that hold its elements, if it does not itself."""
    if tensor.is_nested:
        return [tensor._values] if is_wrapper(tensor) else list(tensor.unbind())
    if not is_wrapper(tensor):
        return []
    names = tensor.__tensor_flatten__()[0] if hasattr(tensor, "__tensor_flatten__") else None
    names = names or [*vars(tensor), *getattr(tensor, "__slots__", ())]
    parts = (getattr(tensor, name, None) for name in names)
    return [part for part in parts if isinstance(part, torch.Tensor)]
