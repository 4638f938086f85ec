"""Finds the values that a compiled function can read and write, under names that two runs share."""

import collections
import contextlib
import functools
import sys
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

from conformance_scripts.capture.surroundings import argument_names
from conformance_scripts.ownership import file_of, is_users

# Set on what stands in for a compiled function, whose own closure is no part of the script.
STAND_IN = "_stands_in_for_compiled"

# A longer list that starts with no tensor is a data set.
_MAX_PLAIN_ITEMS = 1000
_MAX_DEPTH = 48
_MODULE_TABLES = ("_parameters", "_buffers", "_modules")
_MODULE_PLUMBING = {*vars(torch.nn.Module()), "_compiled_call_impl"}


class Place(NamedTuple):
    # A Python expression over `function`, `args`, `kwargs`, `result` and `previous`.
    path: str
    # For people.
    name: str

    def attribute(self, name: str) -> "Place":
        return Place(f"vars({self.path})[{name!r}]", f"{self.name}.{name}".lstrip("."))

    def within(self, path: str, name: str | None = None) -> "Place":
        return Place(self.path + path, self.name if name is None else name)

    @property
    def is_output(self) -> bool:
        return self.name.startswith("the output")

    @property
    def is_previous_output(self) -> bool:
        return self.name.startswith("the previous output")

    @property
    def is_private(self) -> bool:
        return self.name.startswith("_") or "._" in self.name


Values = dict[Place, Any]


def state_of(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], previous: Any) -> Values:
    """The tensors and plain values in a call's arguments and surroundings, and the last result."""
    walk = _Walk(into_code=True)
    for index, name in enumerate(argument_names(function, len(args))):
        walk.visit(Place(f"args[{index}]", name), args[index])
    for name, value in kwargs.items():
        walk.visit(Place(f"kwargs[{name!r}]", name), value)
    walk.visit(Place("function", ""), function)
    walk.into_code = False
    walk.visit(Place("previous", "the previous output"), previous)
    return walk.found


def outputs_of(result: Any) -> Values:
    walk = _Walk(into_code=False)
    walk.visit(Place("result", "the output"), result)
    return walk.found


class _Walk:
    def __init__(self, into_code: bool) -> None:
        self.into_code = into_code
        self.found: Values = {}
        self._visited: dict[int, object] = {}

    def visit(self, place: Place, value: Any, depth: int = 0, in_library: bool = False) -> None:
        if isinstance(value, torch.Tensor):
            self.found[place] = value
            if self.into_code and value.is_leaf and value.grad is not None:
                self.found[place.within(".grad", f"{place.name}.grad")] = value.grad
        elif value is None or isinstance(value, int | float | complex | str):
            # A library may well keep other flags and notes when it is compiled.
            if not (in_library and self.into_code) or type(value) in (int, float, complex):
                self.found[place] = value
        elif type(value).__module__ == "numpy" and hasattr(value, "shape"):
            # torch.compile takes NumPy's arrays for tensors, if they hold numbers.
            with contextlib.suppress(TypeError, ValueError):
                self.found[place] = torch.as_tensor(value)
        elif id(value) not in self._visited and depth < _MAX_DEPTH:
            # Whether two equal tuples are one object is an accident.
            if not isinstance(value, tuple):
                self._visited[id(value)] = value
            if type(value).__module__ not in ("builtins", "collections", "types"):
                in_library = not is_users(file_of(type(value)))
            for inner, item in self._parts(place, value):
                self.visit(inner, item, depth + 1, in_library)

    def _parts(self, place: Place, value: Any) -> Iterator[tuple[Place, Any]]:
        if isinstance(value, dict | list | tuple | collections.deque):
            yield from _items(place, value)
        elif callable(value) or isinstance(value, types.ModuleType):
            if self.into_code:
                yield from _parts_of_code(place, value)
        elif isinstance(value, types.SimpleNamespace) or not _is_machinery(type(value)):
            yield from _attributes(place, value)
            if self.into_code:
                yield place.within(".__class__"), type(value)


def _items(place: Place, container: Any) -> Iterator[tuple[Place, Any]]:
    is_dict = isinstance(container, dict)
    items = list(container.items() if is_dict else enumerate(container))
    if len(items) > _MAX_PLAIN_ITEMS and not isinstance(items[0][1], torch.Tensor):
        return
    for index, (key, item) in enumerate(items):
        if type(key) in (int, str):
            yield place.within(f"[{key!r}]", f"{place.name}[{key!r}]"), item
        else:
            yield Place(f"list({place.path}.values())[{index}]", f"{place.name}[{index}]"), item


def _attributes(place: Place, value: Any) -> Iterator[tuple[Place, Any]]:
    for name, item in getattr(value, "__dict__", {}).items():
        is_plumbing = isinstance(value, torch.nn.Module) and name in _MODULE_PLUMBING
        if not is_plumbing and (not name.startswith("__") or name == "__call__"):
            yield place.attribute(name), item
    for name in getattr(type(value), "__slots__", ()):
        if not name.startswith("__") and hasattr(value, name):
            yield place.within(f".{name}", f"{place.name}.{name}"), getattr(value, name)


def _parts_of_code(place: Place, code: Any) -> Iterator[tuple[Place, Any]]:
    if isinstance(code, torch.nn.Module) and "_orig_mod" in code._modules:
        yield place.within("._orig_mod"), code._orig_mod
    elif isinstance(code, types.MethodType):
        yield place.within(".__self__"), code.__self__
        yield place.within(".__func__"), code.__func__
    elif isinstance(code, functools.partial):
        for name in ("func", "args", "keywords"):
            yield place.within(f".{name}", name), getattr(code, name)
    elif isinstance(code, types.FunctionType):
        if hasattr(code, "__wrapped__"):
            yield place.within(".__wrapped__"), code.__wrapped__
        if not hasattr(code, STAND_IN) and is_users(code.__code__.co_filename):
            yield from _variables(place, code)
    elif isinstance(code, type | types.ModuleType):
        if is_users(file_of(code)):
            yield from _attributes(place._replace(name=code.__name__), code)
    elif not _is_machinery(type(code)):
        for table in _MODULE_TABLES if isinstance(code, torch.nn.Module) else ():
            for name, item in getattr(code, table).items():
                yield place.within(f".{table}[{name!r}]", place.attribute(name).name), item
        yield from _attributes(place, code)
        yield place.within(".__class__"), type(code)


def _variables(place: Place, function: types.FunctionType) -> Iterator[tuple[Place, Any]]:
    for index, name in enumerate(function.__code__.co_freevars):
        with contextlib.suppress(ValueError):
            cell = place.within(f".__closure__[{index}].cell_contents", name)
            yield cell, (function.__closure__ or ())[index].cell_contents
    for name in _names_in(function.__code__):
        if name in function.__globals__ and not name.startswith("__"):
            yield place.within(f".__globals__[{name!r}]", name), function.__globals__[name]
    yield place.within(".__defaults__", "a default"), function.__defaults__


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _is_machinery(kind: type) -> bool:
    """Whether its objects are Python's or PyTorch's own, and so hold none of a script's tensors."""
    package = str(kind.__module__)
    return package.partition(".")[0] in sys.stdlib_module_names or package.startswith("torch._")
