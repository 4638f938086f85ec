"""What the compiled run leaves in a folder for the judging run."""

import hashlib
import math
import pickle
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import torch
from conformance_worker.protocol import Json

from conformance_scripts.comparison.reach import Place, Values
from conformance_scripts.comparison.tensors import memory_of, plain, read_elements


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
    # It runs under one of torch.func's transforms.
    is_transformed: bool = False

    @property
    def title(self) -> str:
        kind = "a call" if self.is_call else "a backward"
        return f"step {self.index}, {kind}" + (f" at line {self.lines[-1]}" if self.lines else "")


class Record:
    def __init__(self, folder: str) -> None:
        self.bytes_written = 0
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)

    def add(self, step: Step | None) -> None:
        with (self._folder / "steps").open("ab") as file:
            self.bytes_written += file.write(pickle.dumps(step))

    def hand_over(self, wait: Callable[[], None]) -> None:
        """Waits until the steps so far have been read, and then starts afresh."""
        self.add(None)
        wait()
        for path in self._folder.iterdir():
            path.unlink()
        self.bytes_written = 0

    def steps(self, wait: Callable[[], None]) -> Iterator[Step]:
        """Waits for more wherever the writer has handed over."""
        while True:
            step: Step | None = Step(0, (), True)
            with (self._folder / "steps").open("a+b") as file:
                file.seek(0)
                while file.peek(1) and (step := pickle.load(file)) is not None:
                    yield step
            if step is not None:
                return
            wait()

    def store(self, value: Any) -> Any:
        """Tensors are kept by their digests, so that weights which stay the same are kept once."""
        stored = describe(value)
        if isinstance(stored, Stored) and not (path := self._folder / stored.digest).exists():
            dense = plain(value)
            self.bytes_written += path.write_bytes(memory_of(dense))
        return stored

    def load(self, stored: Stored) -> torch.Tensor:
        with (self._folder / stored.digest).open("rb") as file:
            return read_elements(file, 0, stored.dtype, math.prod(stored.shape)).view(stored.shape)


def describe(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        # An instance of one of the script's own classes could not be read back.
        kinds: tuple[Any, ...] = (bool, int, float, complex, str)
        return next((kind(value) for kind in kinds if isinstance(value, kind)), value)
    try:
        dense = plain(value)
    except (RuntimeError, TypeError, ValueError):
        return Stored("", value.dtype, (), value.requires_grad)
    digest = hashlib.sha256(memory_of(dense)).hexdigest()
    return Stored(digest, dense.dtype, tuple(dense.shape), value.requires_grad)


def generator_states() -> Any:
    on_gpu = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
    return random.getstate(), [bytes(memory_of(s)) for s in (torch.get_rng_state(), *on_gpu)]


def set_generator_states(states: Any) -> None:
    random.setstate(states[0])
    on_cpu, *on_gpu = (torch.frombuffer(bytearray(s), dtype=torch.uint8) for s in states[1])
    torch.set_rng_state(on_cpu)
    torch.cuda.set_rng_state_all(on_gpu)
