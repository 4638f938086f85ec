"""Names for what a compiled function is passed, and for the tensors that it reaches otherwise."""

import contextlib
import dataclasses
import inspect
import itertools
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch

# How far objects are searched, as they may lead to a whole data set.
_MAX_DEPTH = 5
_MAX_MEMBERS = 256
_OWN = frozenset(vars(torch.nn.Module()))


def code_of(function: Any) -> Any:
    """A module's `forward`, or else the function itself."""
    owner = getattr(function, "__self__", function)
    is_module_call = isinstance(owner, torch.nn.Module) and (
        owner is function or function.__name__ == "_call_impl"
    )
    return owner.forward if is_module_call else function


def argument_names(function: Any, count: int) -> list[str]:
    """For the first `count` positional arguments."""
    names: list[str] = []
    with contextlib.suppress(TypeError, ValueError):
        parameters = inspect.signature(code_of(function)).parameters
        names = [p.name for p in parameters.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    return [*names, *(f"x{index}" for index in range(len(names), count))][:count]


def named_tensors(name: str, value: Any) -> Iterator[tuple[str, torch.Tensor]]:
    """The tensors in nested containers, each with its path."""
    if isinstance(value, torch.Tensor):
        yield name, value
    elif _is_record(value):
        for field in dataclasses.fields(value):
            yield from named_tensors(f"{name}_{field.name}", getattr(value, field.name, None))
    elif isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from named_tensors(f"{name}_{key}", item)


def replace_tensors(value: Any, change: Callable[[torch.Tensor], torch.Tensor]) -> Any:
    """Those that `named_tensors` finds. A container that can be changed stays the same object."""
    if isinstance(value, torch.Tensor):
        return change(value)
    if _is_record(value):
        for name in (field.name for field in dataclasses.fields(value)):
            object.__setattr__(value, name, replace_tensors(getattr(value, name, None), change))
    if isinstance(value, dict | list):
        for key, item in list(value.items() if isinstance(value, dict) else enumerate(value)):
            value[key] = replace_tensors(item, change)
    elif isinstance(value, tuple):
        items = [replace_tensors(item, change) for item in value]
        return getattr(value, "_make", type(value))(items)
    return value


def _is_record(value: Any) -> bool:
    return dataclasses.is_dataclass(value) and not isinstance(value, type | torch.nn.Module)


@dataclasses.dataclass(frozen=True)
class Held:
    tensor: torch.Tensor
    name: str
    # Of the program's state.
    kind: str


class Surroundings:
    """The tensors and modules that a function reaches, through `values` too, by their ids."""

    def __init__(self, function: Any, values: dict[str, Any]) -> None:
        self.tensors: dict[int, Held] = {}
        self.layers: dict[int, str] = {}
        self._seen: set[int] = set()
        self._paths: set[str] = set()
        owner = getattr(function, "__self__", function)
        roots = [("", owner), ("", values.get("self")), *values.items()]
        with contextlib.suppress(TypeError, ValueError):
            variables = inspect.getclosurevars(inspect.unwrap(code_of(function)))
            roots += [*variables.nonlocals.items(), *variables.globals.items()]
        for name, value in roots:
            self._visit(name, value, "global", _MAX_DEPTH)

    def _visit(self, path: str, value: Any, kind: str, depth: int) -> None:
        if id(value) in self._seen or isinstance(value, type | types.ModuleType) or depth < 0:
            return
        self._seen.add(id(value))
        members: Iterable[tuple[Any, Any]] = ()
        if isinstance(value, torch.Tensor):
            while path in self._paths:
                path += "_"
            self._paths.add(path)
            self.tensors[id(value)] = Held(value, path, kind)
            members = [("grad", value.grad)] if value.is_leaf else []
            kind = "global"
        elif isinstance(value, torch.nn.Module):
            self._visit_module(path, value)
        elif isinstance(value, dict | list | tuple):
            members = value.items() if isinstance(value, dict) else enumerate(value)
        elif not callable(value):
            members = getattr(value, "__dict__", {}).items()
        for key, member in itertools.islice(members, _MAX_MEMBERS):
            self._visit(_join(path, key), member, kind, depth - 1)

    def _visit_module(self, path: str, module: torch.nn.Module) -> None:
        self.layers[id(module)] = path
        groups = {"parameter": module._parameters, "buffer": module._buffers, "": module._modules}
        groups["attribute"] = {
            name: item for name, item in vars(module).items() if name not in _OWN
        }
        for kind, members in groups.items():
            for name, member in members.items():
                # The stand-in for a compiled module is no layer of the user's.
                inner = path if name == "_orig_mod" else _join(path, name)
                self._visit(inner, member, kind, _MAX_DEPTH)


def _join(path: str, key: Any) -> str:
    return f"{path}.{key if isinstance(key, str | int) else 'item'}".lstrip(".")
