"""Python's numbers, in a form that reports the arithmetic that is done on them."""

import dis
import functools
import math
import operator
import types
from collections.abc import Callable
from typing import Any

from conformance_scripts.capture.code import Number

# It is told a calculation's name, operands and result, and returns what the script is to get.
Listener = Callable[[str, list[Any], Number], Any]

_KINDS = (int, float, complex)
_BINARY = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")
_UNARY = ("neg", "abs")


class Followed:
    listener: Listener

    def __reduce_ex__(self, _protocol: Any) -> Any:
        return type(plain(self)), (plain(self),)


def follow(number: Any, listener: Listener) -> Any:
    followed = _FOLLOWED[type(plain(number))](number)
    followed.listener = listener
    return followed


def can_follow(value: Any) -> bool:
    return type(plain(value)) in _KINDS


def plain(value: Any) -> Any:
    return type(value).__bases__[1](value) if isinstance(value, Followed) else value


def plain_within(result: Any) -> Any:
    if type(result) in (tuple, list) and any(isinstance(item, Followed) for item in result):
        return type(result)(map(plain, result))
    return plain(result)


def as_in_index(bounds: list[Any], index: Any) -> list[Any]:
    """Gives back to a slice's bounds the followed numbers that PyTorch's indexing made plain."""
    written: list[Any] = []
    for item in index if isinstance(index, tuple) else [index]:
        written += [item.start, item.stop] if isinstance(item, slice) else [item]

    def recover(bound: Any) -> Any:
        alike = {id(item): item for item in written if isinstance(item, int) and item == bound}
        return alike.popitem()[1] if type(bound) is int and len(alike) == 1 else bound

    # A third would be the step.
    return [*map(recover, bounds[:2]), *bounds[2:]]


@functools.cache
def could_tell(code: types.CodeType) -> bool:
    """Whether the code might tell a followed number from a plain one, by `type(n) is int`."""
    loads = (item for item in dis.get_instructions(code) if item.opname == "LOAD_GLOBAL")
    return "type" in code.co_names and any(item.argval == "type" for item in loads)


def _method(kind: type, name: str, is_reflected: bool) -> Callable[..., Any]:
    inherited = getattr(kind, f"__{'r' * is_reflected}{name}__")

    def method(self: Followed, *others: Any) -> Any:
        if len(others) > 1 or not all(map(can_follow, others)):
            return inherited(self, *others)
        operands = [*others, self] if is_reflected else [self, *others]
        values = list(map(plain, operands))
        result = getattr(operator, name)(*values)
        # The program format has none of these.
        if any(type(n) is int and n.bit_length() > 63 for n in (*values, result)) or (
            name == "pow" and (type(result) is complex or not math.isfinite(result))
        ):
            return result
        return self.listener(name, operands, result)

    return method


def _followed_type(kind: type) -> type:
    forms = [(name, False) for name in (*_BINARY, *_UNARY)] + [(name, True) for name in _BINARY]
    methods = {
        f"__{'r' * is_reflected}{name}__": _method(kind, name, is_reflected)
        for name, is_reflected in forms
        if hasattr(kind, f"__{name}__")
    }
    return type(kind.__name__, (Followed, kind), methods)


_FOLLOWED: dict[type, type] = {kind: _followed_type(kind) for kind in _KINDS}
