"""Writes down the ATen operators that eager runs in a step, so that they can be run again."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten

from conformance_scripts.comparison.tape import Block, Mark, Operation, Tape, View, part_dtype
from conformance_scripts.comparison.tensors import (
    Copy,
    Shelf,
    is_dense,
    is_wrapper,
    plain,
    unnoticed,
)

# Batch normalisation writes to these, though its schema does not say so.
_UNDECLARED_WRITES = ("running_mean", "running_var")


class Taping(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self.tape = Tape(0)
        self._is_backward = False
        self._shelf = Shelf()
        self._blocks: dict[StorageWeakRef, tuple[Tape, Block]] = {}
        self._copies: dict[Any, Copy] = {}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise the first use imports Dynamo, which takes seconds."""
        return False

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Higher-order operators use Dynamo even in eager."""
        return True

    def begin(self, index: int, is_backward: bool) -> None:
        self.tape = Tape(index)
        self._is_backward = is_backward
        self._copies, self._shelf = {}, Shelf()
        self._blocks = {key: entry for key, entry in self._blocks.items() if not key.expired()}

    def forget(self, tape: Tape) -> None:
        """Frees a tape that no backward pass will read, though the script may keep its results."""
        self._blocks = {key: entry for key, entry in self._blocks.items() if entry[0] is not tape}

    def keep(self, tensor: torch.Tensor) -> Copy:
        return Copy(tensor, self._shelf)

    def mark(self, key: Any, tensor: torch.Tensor) -> None:
        # It may come from an operator that the tape does not show.
        self.tape.note_dtype(tensor.dtype)
        if is_wrapper(tensor) or tensor.is_nested:
            with contextlib.suppress(RuntimeError, TypeError), self:
                tensor = plain(tensor)
        if is_dense(tensor) and (block := self._block_of(tensor)):
            self.tape.entries.append(Mark(key, _view(block, tensor)))

    def __torch_dispatch__(
        self, function: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if isinstance(function, torch._ops.OpOverload) and any(map(_holds_tensors, types)):
            # The subclass goes first, and what it does with its own tensors comes back here.
            return NotImplemented
        if _only_views(function):
            return function(*args, **kwargs)
        complete = None
        with self._own_work():
            complete = self._prepare(function, args, kwargs)
        result = function(*args, **kwargs)
        if complete is not None:
            with self._own_work():
                complete(result)
        return result

    @contextlib.contextmanager
    def _own_work(self) -> Iterator[None]:
        """What cannot be written down leaves a gap in the tape, and the script goes on."""
        try:
            with unnoticed():
                yield
        except Exception:
            self.tape.is_whole = False

    def _prepare(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Callable[[Any], None]:
        """Notes the operands, and returns what takes the operator's result."""
        leaves, structure = tree_flatten((args, kwargs))
        if not (isinstance(function, torch._ops.OpOverload) and _are_dense(leaves)):
            raise NotImplementedError("the operator cannot be run again")
        targets = _written(function, args, kwargs)
        for target in targets:
            self._block_of(target) or self._add_block(target, is_older=True)
        arguments = [self._operand(leaf) for leaf in leaves]
        generator = _generator(function, leaves)

        def complete(result: Any) -> None:
            outputs = tree_flatten(result)[0]
            # A number that leaves for Python may come back in any form.
            if not _are_dense(outputs) or any(isinstance(o, float | complex) for o in outputs):
                raise NotImplementedError("the result cannot be followed")
            storages = {_storage(leaf) for leaf in leaves if isinstance(leaf, torch.Tensor)}
            written = {
                position: self._result(leaf)
                for position, leaf in enumerate(leaves)
                if any(leaf is target for target in targets)
            }
            results = {
                position: self._result(output)
                for position, output in enumerate(outputs)
                if isinstance(output, torch.Tensor) and _storage(output) not in storages
            }
            if written or results:
                operation = Operation(function, arguments, structure, written, results, generator)
                self.tape.entries.append(operation)

        return complete

    def _block_of(self, tensor: torch.Tensor) -> Block | None:
        """A call takes what earlier steps left as exact, for both runs have the same values."""
        tape, block = self._blocks.get(_storage(tensor), (self.tape, None))
        if tape is not self.tape:
            if not self._is_backward:
                return None
            self.tape.earlier.add(tape)
        return block

    def _add_block(self, tensor: torch.Tensor, is_older: bool) -> Block:
        block = Block(part_dtype(tensor.dtype), tensor.device)
        if is_older:
            empty = torch.empty(0, dtype=block.dtype, device=block.device)
            block.initial = self.keep(empty.set_(tensor.untyped_storage()))
        self._blocks[_storage(tensor)] = (self.tape, block)
        return block

    def _operand(self, leaf: Any) -> Any:
        if not isinstance(leaf, torch.Tensor):
            return leaf
        if block := self._block_of(leaf):
            return _view(block, leaf)
        layout = (leaf.dtype, leaf.shape, leaf.stride(), leaf.storage_offset())
        key = (_storage(leaf), *layout, leaf.is_conj(), leaf.is_neg())
        if key not in self._copies:
            self._copies[key] = self.keep(leaf)
            self.tape.elements += leaf.numel()
        return self._copies[key]

    def _result(self, tensor: torch.Tensor) -> View:
        self.tape.elements += tensor.numel()
        self.tape.note_dtype(tensor.dtype)
        return _view(self._block_of(tensor) or self._add_block(tensor, is_older=False), tensor)


def _storage(tensor: torch.Tensor) -> StorageWeakRef:
    return StorageWeakRef(tensor.untyped_storage())


def _view(block: Block, tensor: torch.Tensor) -> View:
    element_size = torch.empty(0, dtype=block.dtype).element_size()
    block.count = max(block.count, tensor.untyped_storage().nbytes() // element_size)
    layout = (tuple(tensor.shape), tensor.stride(), tensor.storage_offset())
    return View(block, tensor.dtype, *layout, tensor.is_conj(), tensor.is_neg())


def _are_dense(leaves: list[Any]) -> bool:
    return all(is_dense(leaf) for leaf in leaves if isinstance(leaf, torch.Tensor))


def _holds_tensors(kind: type) -> bool:
    return hasattr(kind, "__tensor_flatten__")


def _only_views(function: Any) -> bool:
    tags = getattr(function, "tags", ())
    return bool(getattr(function, "is_view", False) or torch.Tag.inplace_view in tags)


def _written(function: Any, args: Any, kwargs: dict[str, Any]) -> list[torch.Tensor]:
    parameters = function._schema.arguments
    given = dict(zip((parameter.name for parameter in parameters), args, strict=False)) | kwargs
    targets = [
        given.get(parameter.name)
        for parameter in parameters
        if (parameter.alias_info is not None and parameter.alias_info.is_write)
        or (parameter.name in _UNDECLARED_WRITES and "backward" not in str(function))
    ]
    return [leaf for leaf in tree_flatten(targets)[0] if isinstance(leaf, torch.Tensor)]


def _generator(function: Any, leaves: list[Any]) -> tuple[torch.Generator, torch.Tensor] | None:
    """The generator that the operator may draw from, and its state."""
    if function.namespace == "aten" and torch.Tag.nondeterministic_seeded not in function.tags:
        return None
    generators = [leaf for leaf in leaves if isinstance(leaf, torch.Generator)]
    for leaf in leaves:
        device = leaf.device if isinstance(leaf, torch.Tensor) else leaf
        if isinstance(device, torch.device) and device.type == "cuda":
            index = torch.cuda.current_device() if device.index is None else device.index
            generators.append(torch.cuda.default_generators[index])
    generator = [*generators, torch.default_generator][0]
    return generator, generator.get_state()
