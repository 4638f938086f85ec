"""What the compiled run leaves in a folder for the judging run."""

import ctypes
import hashlib
import pickle
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import torch
from conformance_worker.protocol import Json

from conformance_scripts.comparison.reach import Place, Values


@dataclass(frozen=True)
class Stored:
    """A tensor. Its digest is empty if its elements cannot be read."""

    digest: str
    dtype: torch.dtype
    shape: tuple[int, ...]
    requires_grad: bool


class GradientKey(NamedTuple):
    # The first call that the tensor was seen in, and where.
    step: int
    place: Place
    # A backward pass that holds others can reach one tensor several times.
    visit: int = 0


@dataclass
class Step:
    index: int
    # The script's lines that were running, outermost first.
    lines: tuple[int, ...]
    is_call: bool
    # Each of these is a Stored or a plain value. A backward is given its roots and cotangents.
    before: Values = field(default_factory=dict)
    after: Values = field(default_factory=dict)
    # The pairs of values that lie in the same memory afterwards, of which the first is an output.
    overlaps: set[tuple[Place, Place]] = field(default_factory=set)
    # The tensors whose gradients are looked out for from here on.
    watched: set[GradientKey] = field(default_factory=set)
    gradients: dict[GradientKey, Stored] = field(default_factory=dict)
    failure: Json | None = None
    generators_before: Any = None
    generators_after: Any = None
    # What the back end that ran it does not promise.
    unpromised: frozenset[str] = frozenset()


class Record:
    def __init__(self, folder: str) -> None:
        self.bytes_written = 0
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)

    def add(self, step: Step) -> None:
        with (self._folder / "steps").open("ab") as file:
            self.bytes_written += file.write(pickle.dumps(step))

    def steps(self) -> Iterator[Step]:
        with (self._folder / "steps").open("a+b") as file:
            file.seek(0)
            while file.peek(1):
                yield pickle.load(file)

    def store(self, value: Any) -> Any:
        """Tensors are kept by their digests, so that weights which stay the same are kept once."""
        stored = describe(value)
        if isinstance(stored, Stored) and not (path := self._folder / stored.digest).exists():
            dense = plain(value)
            self.bytes_written += path.write_bytes(_memory_of(dense))
        return stored

    def load(self, stored: Stored) -> torch.Tensor:
        tensor = torch.empty(stored.shape, dtype=stored.dtype, device="cpu")
        with (self._folder / stored.digest).open("rb") as file:
            file.readinto(_memory_of(tensor))
        return tensor


def describe(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        # An instance of one of the script's own classes could not be read back.
        kinds: tuple[Any, ...] = (bool, int, float, complex, str)
        return next((kind(value) for kind in kinds if isinstance(value, kind)), value)
    try:
        dense = plain(value)
    except (RuntimeError, TypeError, ValueError):
        return Stored("", value.dtype, (), value.requires_grad)
    digest = hashlib.sha256(_memory_of(dense)).hexdigest()
    return Stored(digest, dense.dtype, tuple(dense.shape), value.requires_grad)


def plain(tensor: torch.Tensor) -> torch.Tensor:
    """Its elements, contiguous and on the CPU."""
    tensor = tensor.detach()
    if tensor.is_nested:
        tensor = torch.cat([part.flatten() for part in tensor.unbind()])
    elif tensor.is_quantized:
        tensor = tensor.dequantize()
    elif tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    if hasattr(tensor, "__tensor_flatten__"):
        tensor = torch.cat([plain(getattr(tensor, name)).flatten() for name in _inner(tensor)])
    tensor = tensor.resolve_conj().resolve_neg().cpu().contiguous()
    if tensor.numel() and not tensor.data_ptr():
        raise TypeError("the tensor has no memory of its own")
    return tensor


def is_dense(tensor: torch.Tensor) -> bool:
    """Whether sizes and strides over a storage are all that there is to it."""
    is_special = (
        tensor.is_nested or tensor.is_quantized or tensor.is_meta or tensor._is_zerotensor()
    )
    is_wrapper = type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
    return tensor.layout == torch.strided and not is_special and not is_wrapper


def generator_states() -> Any:
    on_gpu = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
    return random.getstate(), [bytes(state.tolist()) for state in (torch.get_rng_state(), *on_gpu)]


def set_generator_states(states: Any) -> None:
    random.setstate(states[0])
    on_cpu, *on_gpu = (torch.frombuffer(bytearray(s), dtype=torch.uint8) for s in states[1])
    torch.set_rng_state(on_cpu)
    torch.cuda.set_rng_state_all(on_gpu)


def _inner(subclass: Any) -> list[str]:
    return list(subclass.__tensor_flatten__()[0])


def _memory_of(dense: torch.Tensor) -> Any:
    """Valid only while the tensor lives."""
    size = dense.numel() * dense.element_size()
    return (ctypes.c_char * size).from_address(dense.data_ptr()) if size else bytearray()
