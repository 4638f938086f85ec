"""Turns a Python call into a sample: the ATen calls that it makes and the tensors that it reads."""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from derive import schemas
from derive.schemas import Overload, Unusable

# In the order of `DType`, each with the letter that stands for it in the data.
DTYPES = {
    **{torch.bool: "?", torch.uint8: "B", torch.int8: "b", torch.int16: "h", torch.int32: "i"},
    **{torch.int64: "l", torch.float16: "e", torch.bfloat16: "g", torch.float32: "f"},
    **{torch.float64: "d", torch.complex32: "E", torch.complex64: "F", torch.complex128: "D"},
}
MAX_ELEMENTS = 8200
MAX_RANK = 6
MAX_RESULTS = 6
MAX_CALLS = 64


@dataclass(frozen=True)
class Name:
    """Stands for a tensor, a size or a dtype, which each use of the sample chooses anew."""

    text: str


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        return [map_leaves(item, change) for item in value]
    return change(value)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item)
    else:
        yield value


@dataclass
class Call:
    op: Overload
    # By parameter. Those that are left at their defaults are absent.
    arguments: dict[str, Any]
    results: list[str]

    def reads(self) -> Iterator[tuple[str, str]]:
        """Each name among the arguments, with its parameter."""
        for parameter, value in self.arguments.items():
            yield from ((leaf.text, parameter) for leaf in leaves(value) if isinstance(leaf, Name))

    def written(self, bound: dict[str, Any] | None = None) -> tuple[list[Any], dict[str, Any]]:
        """Its arguments and its keywords as a program has them, with `bound` for the names."""

        def value(leaf: Any) -> Any:
            return bound[leaf.text] if bound is not None and isinstance(leaf, Name) else leaf

        keywords = {name: map_leaves(item, value) for name, item in self.arguments.items()}
        leading = schemas.parameters(self.op)[: schemas.positional_count(self.op)]
        return [keywords.pop(item.name, item.default_value) for item in leading], keywords


@dataclass
class Sample:
    # The dtype in which it was recorded.
    dtype: torch.dtype
    calls: list[Call]
    # Each tensor, as it was when it was first seen.
    values: dict[str, Any]
    # The results that the Python call returns or reads. Others may mean nothing.
    live: set[str]
    # The inputs that it writes out as numbers.
    constants: set[str]

    def inputs(self) -> dict[str, tuple[Call, str]]:
        """Each one with the call and the parameter that first read it."""
        results = {name for call in self.calls for name in call.results}
        found: dict[str, tuple[Call, str]] = {}
        for call in self.calls:
            for name, parameter in call.reads():
                if name in self.values and name not in results:
                    found.setdefault(name, (call, parameter))
        return found

    def run(self, bound: dict[str, Any], function: Any = None) -> list[Any]:
        """Every live result. `function` stands in for the operator of a single call."""
        bound = dict(bound)
        torch.default_generator.manual_seed(0)
        for call in self.calls:
            arguments, keywords = call.written(bound)
            returned = (function or call.op.overloadpacket)(*arguments, **keywords)
            bound.update(zip(call.results, leaves(returned), strict=bool(call.results)))
        return [bound[name] for call in self.calls for name in call.results if name in self.live]

    def parts(self) -> Iterator["Sample"]:
        """Each call as a sample of its own."""
        for call in self.calls:
            plain = schemas.plain_form(call.op)
            if plain is call.op:
                yield dataclasses.replace(self, calls=[call])
            else:
                results = [f"t{place}" for place, _ in enumerate(leaves(call.arguments["self"]))]
                calls = [Call(plain, call.arguments, results)]
                yield dataclasses.replace(self, calls=calls, live=set(results))


def _check(value: Any) -> None:
    if not isinstance(value, torch.Tensor):
        if not isinstance(value, int | float | complex):
            raise Unusable(f"it gives a {type(value).__name__} where a program has tensors")
    elif value.layout != torch.strided or value.is_nested:
        raise Unusable("programs have no sparse tensors")
    elif value.dtype not in DTYPES:
        raise Unusable(f"programs have no {value.dtype}")
    elif value.numel() > MAX_ELEMENTS or value.dim() > MAX_RANK:
        raise Unusable("its samples are too large")


class _Recorder(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, dtype: torch.dtype) -> None:
        super().__init__()
        self.sample = Sample(dtype, [], {}, set(), set())
        # It holds each tensor, so that no other gets its id.
        self.names: dict[int, tuple[str, Any]] = {}

    def _define(self, value: Any) -> str:
        _check(value)
        name = f"v{len(self.sample.values)}"
        is_tensor = isinstance(value, torch.Tensor)
        self.sample.values[name] = value.resolve_conj().clone() if is_tensor else value
        self.names[id(value)] = name, value
        return name

    def _argument(self, leaf: Any) -> Any:
        if isinstance(leaf, torch.Tensor):
            return Name(self.names[id(leaf)][0] if id(leaf) in self.names else self._define(leaf))
        if isinstance(leaf, torch.dtype) and leaf not in DTYPES:
            raise Unusable(f"programs have no {leaf}")
        return leaf

    def _is_fresh(self, tensor: Any) -> bool:
        last = self.sample.calls[-1] if self.sample.calls else None
        return bool(last and not any(last.reads()) and self._argument(tensor).text in last.results)

    def _alias(self, tensor: Any, other: Any) -> Any:
        self.names[id(tensor)] = self.names[id(other)][0], tensor
        return tensor

    def __torch_dispatch__(
        self, op: Overload, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs, name = kwargs or {}, schemas.aten_name(op)
        if op.namespace == "profiler":
            return op(*args, **kwargs)
        if op.namespace != "aten":
            raise Unusable(f"it calls {op}, which is outside ATen")
        if name in ("lift_fresh", "detach_"):
            self.sample.constants.add(self._argument(args[0]).text)
            return args[0]
        # The dispatcher adds one to what a function without operands has just made.
        if name == "detach" and self._is_fresh(args[0]):
            return self._alias(op(*args), args[0])
        # A program would take `__and__` for a write.
        if name.startswith("__"):
            with self:
                return op._op_dk(torch.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
        given = dict(zip((item.name for item in op._schema.arguments), args, strict=False)) | kwargs
        if given.get("sparse") or given.get("sparse_grad"):
            raise Unusable("it asks for a sparse gradient")
        # The generator gives `out` at a rate of its own.
        if (out := kwargs.pop("out", None)) is not None:
            with self:
                return out.copy_(op.overloadpacket(*args, **kwargs))
        arguments = {
            item.name: map_leaves(given[item.name], self._argument)
            for item in schemas.parameters(op)
            if item.name in given and not _is_default(item, given[item.name])
        }
        returned = op(*args, **kwargs)
        if name in ("to", "_to_copy"):
            op, arguments = (
                torch.ops.aten.to.dtype,
                {"self": arguments["self"], "dtype": returned.dtype},
            )
        results = [] if name.endswith("_") else [self._define(leaf) for leaf in leaves(returned)]
        self.sample.calls.append(Call(op, arguments, results))
        return returned


def _is_default(parameter: Any, value: Any) -> bool:
    default = parameter.default_value
    return parameter.has_default_value() and type(value) is type(default) and value == default


def record(function: Callable[[], Any], dtype: torch.dtype) -> Sample:
    """Call it under `inference_mode`, where operators reach the recorder undecomposed."""
    with _Recorder(dtype) as recorder:
        returned = tree_leaves(function())
    sample: Sample = recorder.sample
    sample.live = {recorder.names[id(item)][0] for item in returned if id(item) in recorder.names}
    kept: list[Call] = []
    for call in reversed(sample.calls):
        if not call.results or sample.live.intersection(call.results):
            kept.insert(0, call)
            sample.live.update(name for name, _ in call.reads())
    sample.calls = kept
    if not kept:
        raise Unusable("it calls no operator")
    if len(kept) > MAX_CALLS or any(len(call.results) > MAX_RESULTS for call in kept):
        raise Unusable("its samples are too large")
    return sample
