"""Finds the statement that says what one PyTorch call did, in the user's words where it can.

A statement is taken only if it gives the call's result both as the printer will spell it and as the
reference will run it, by its ATen name. So no table of signatures has to be kept right.
"""

import functools
import inspect
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from conformance_worker.protocol import Json

from conformance_scripts.capture.code import Number, Statement, leaves_of, map_leaves, tensors_in
from conformance_scripts.capture.trial import try_out

_OPERATORS = {
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "invert": "bitwise_not",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "truediv": "div",
    **{name: name for name in ("add", "sub", "mul", "div", "pow", "matmul", "neg", "eq", "ne")},
    **{name: name for name in ("lt", "le", "gt", "ge")},
}
_TAKES_LOOSE_SIZES = {
    *("view", "reshape", "permute", "expand", "broadcast_to", "repeat", "tile", "flip"),
    *("zeros", "ones", "empty", "rand", "randn", "new_zeros", "new_ones", "new_empty"),
}
_CASTS = {
    *("to", "type", "type_as", "_to_copy", "bool", "byte", "char", "short", "int", "long"),
    *("half", "bfloat16", "float", "double", "chalf", "cfloat", "cdouble"),
}
_PLACEMENT = {"device", "layout", "pin_memory", "non_blocking"}
_SYNONYMS = {"axis": "dim", "keepdims": "keepdim"}
_ARGUMENTS = (torch.Tensor, Number, str, torch.dtype, torch.memory_format, type(None))
_END_OF_AXIS = 2**63 - 1


@dataclass(frozen=True)
class Call:
    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    # Whether the source has a Python operator here.
    is_operator: bool = False

    @property
    def name(self) -> str:
        name: str = getattr(self.function, "__name__", "")
        if name == "__get__":
            return getattr(self.function.__self__, "__name__", "")
        return name.partition(".")[0]

    @property
    def is_aten(self) -> bool:
        return isinstance(self.function, torch._ops.OpOverload | torch._ops.OpOverloadPacket)

    def __call__(self) -> Any:
        return self.function(*self.args, **self.kwargs)


class Speller:
    def __init__(self, catalogue: Json) -> None:
        self._rows = {
            name.replace(".", "_"): {"name": name, **row} for name, row in catalogue.items()
        }

    def spell(self, call: Call) -> Statement | None:
        """None if the call is a query, or if no one statement does what it does."""
        if call.is_operator and (statement := _operator_statement(call)):
            return statement
        if not (self._row(call.name) or _aten(call.name) or call.name in _CASTS):
            return None
        expected = try_out(call.function, call.args, call.kwargs)
        if not (expected.error or tensors_in(expected.result) or call.name.endswith(("_", "item"))):
            return None
        for statement in self._candidates(call, expected.result):
            # On its way to ATen, PyTorch converts any other, such as `int` for a dtype.
            if not all(
                isinstance(a, _ARGUMENTS) for a in leaves_of([statement.args, statement.kwargs])
            ):
                continue
            ways = self._ways_to_run(statement)
            if all(try_out(way, statement.args, statement.kwargs).equals(expected) for way in ways):
                return _with_default_dtype(statement, expected.result)
        return None

    def _row(self, name: str) -> Json | None:
        return self._rows.get(name) or self._rows.get(name.removesuffix("_"))

    def _candidates(self, call: Call, result: Any) -> Iterator[Statement]:
        name, args, kwargs = call.name, _packed(call), _given_keywords(call)
        if name == "to" and isinstance(result, torch.Tensor):
            args = _without_device(args, kwargs, result.dtype)
        if row := self._row(name):
            op = row["name"] + name[len(row["name"]) :]
            if row["symbol"] == "[]" and call.is_aten:
                args = [None if _is_end_of_axis(argument) else argument for argument in args]
                yield Statement(op, args, kwargs, "operator")
            elif row["member"] and (_is_member(call) or not row["module"] or op != row["name"]):
                yield Statement(op, args, kwargs, "method")
            elif row["module"]:
                yield Statement(op, args, kwargs, "function")
            yield Statement(op, args, kwargs, "aten")
        elif _aten(name) and not call.is_aten and call.function.__name__ != "__get__":
            yield Statement(f"aten.{name}", args, kwargs, "aten")
        if name in _CASTS and isinstance(result, torch.Tensor):
            copy = {"copy": True} if name == "_to_copy" and result.dtype == args[0].dtype else {}
            yield Statement("to", [args[0], result.dtype], copy, "method")

    def _ways_to_run(self, statement: Statement) -> list[Callable[..., Any]]:
        name = statement.op.removeprefix("aten.").replace(".", "_")
        if name == "tensor":
            return [lambda data, *, dtype=None: torch.tensor(_numbers(data), dtype=dtype)]
        ways: list[Callable[..., Any]] = [lambda *args, **kwargs: _aten(name)(*args, **kwargs)]
        row, last = self._row(name), statement.op.rpartition(".")[2]
        if row and statement.spelling == "function":
            path = f"{row['module']}.{last}".removeprefix("torch.")
            ways.append(lambda *args, **kwargs: operator.attrgetter(path)(torch)(*args, **kwargs))
        elif row and statement.spelling == "method" and not row["property"]:
            ways.append(lambda self, *args, **kwargs: getattr(self, last)(*args, **kwargs))
        return ways


def plain_statement(call: Call) -> Statement:
    """For one overload of an ATen operator."""
    args = map_leaves(call.args, lambda leaf: "cpu" if isinstance(leaf, torch.device) else leaf)
    return Statement(f"aten.{call.function.__name__}", args, _given_keywords(call), "aten")


def _without_device(args: list[Any], kwargs: dict[str, Any], dtype: torch.dtype) -> list[Any]:
    """The arguments of `to`. A program is on one device, which its back end chooses."""
    if len(args) > 1 and not isinstance(args[1], torch.device | str | int | None):
        return args
    return [args[0], *([] if kwargs.get("dtype") else [dtype]), *args[3:]]


def _with_default_dtype(statement: Statement, result: Any) -> Statement:
    """A program's default dtype is float32, whatever the script's is."""
    default = torch.get_default_dtype()
    is_factory = not tensors_in([statement.args, statement.kwargs])
    if is_factory and default != torch.float32 and getattr(result, "dtype", None) == default:
        statement.kwargs["dtype"] = default
    return statement


@functools.cache
def _aten(name: str) -> Any:
    """`torch.ops.aten` also has TorchScript's built-ins, such as `cpu`, which are no operators."""
    packet = None if not name or name.startswith("__") else getattr(torch.ops.aten, name, None)
    overloads = packet.overloads() if isinstance(packet, torch._ops.OpOverloadPacket) else []
    names = (f"aten::{name}.{overload}".removesuffix(".default") for overload in overloads)
    return packet if any(map(torch._C._dispatch_has_kernel, names)) else None


def _is_member(call: Call) -> bool:
    member = getattr(torch.Tensor, call.name, None)
    return member is call.function or member is getattr(call.function, "__self__", call)


def _is_end_of_axis(argument: Any) -> bool:
    return type(argument) is int and argument == _END_OF_AXIS


def _numbers(data: Any) -> Any:
    if not all(isinstance(leaf, int | float | complex) for leaf in leaves_of(data)):
        raise TypeError("a program's constants are written as numbers")
    return data


def _operator_statement(call: Call) -> Statement | None:
    args = list(call.args)
    if call.kwargs or not all(isinstance(a, torch.Tensor | int | float | complex) for a in args):
        return None
    name = call.name.strip("_")
    if name in _OPERATORS or name in _OPERATORS.values():
        in_place = call.name == f"{name}_"
        return Statement(_OPERATORS.get(name, name) + "_" * in_place, args, {}, "operator")
    if name[:1] == "r" and name[1:] in _OPERATORS:
        return Statement(_OPERATORS[name[1:]], args[::-1], {}, "operator")
    if name[:1] == "i" and name[1:] in _OPERATORS:
        return Statement(_OPERATORS[name[1:]] + "_", args, {}, "operator")
    return None


def _packed(call: Call) -> list[Any]:
    """`x.view(2, 3)` as `x.view([2, 3])`."""
    args: list[Any] = map_leaves(call.args, lambda leaf: leaf)
    start = int(bool(args) and isinstance(args[0], torch.Tensor))
    if call.name in _TAKES_LOOSE_SIZES and args[start:] and isinstance(args[start], int):
        return [*args[:start], args[start:]]
    return args


@functools.cache
def _defaults(function: Any) -> dict[str, Any]:
    if not inspect.isfunction(function):
        return {"requires_grad": False}
    return {name: item.default for name, item in inspect.signature(function).parameters.items()}


def _given_keywords(call: Call) -> dict[str, Any]:
    """A function written in Python hands on every keyword, given or not."""
    defaults = _defaults(call.function)
    return {
        _SYNONYMS.get(name, name): map_leaves(value, lambda leaf: leaf)
        for name, value in call.kwargs.items()
        if name not in _PLACEMENT and not (name in defaults and value is defaults[name])
    }
