"""Names for what a compiled function is passed, and for the tensors that it reaches otherwise."""

import contextlib
import dataclasses
import inspect
from collections.abc import Iterator
from typing import Any

import torch


def argument_names(function: Any, count: int) -> list[str]:
    """For the first `count` positional arguments."""
    owner = getattr(function, "__self__", function)
    is_module_call = isinstance(owner, torch.nn.Module) and (
        owner is function or function.__name__ == "_call_impl"
    )
    names: list[str] = []
    with contextlib.suppress(TypeError, ValueError):
        parameters = inspect.signature(owner.forward if is_module_call else function).parameters
        names = [p.name for p in parameters.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    return [*names, *(f"x{index}" for index in range(len(names), count))][:count]


def named_tensors(name: str, value: Any) -> Iterator[tuple[str, torch.Tensor]]:
    """The tensors in nested containers, each with its path."""
    if isinstance(value, torch.Tensor):
        yield name, value
    elif dataclasses.is_dataclass(value) and not isinstance(value, type | torch.nn.Module):
        for field in dataclasses.fields(value):
            yield from named_tensors(f"{name}_{field.name}", getattr(value, field.name, None))
    elif isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from named_tensors(f"{name}_{key}", item)


def state_names(function: Any, arguments: list[Any]) -> dict[int, tuple[str, str]]:
    """The name and the kind of state of each tensor that can be found, by its id."""
    owner = getattr(function, "__self__", function)
    roots = [("", value) for value in (owner, *arguments)]
    with contextlib.suppress(TypeError, ValueError):
        code = (
            owner.forward if owner is function and isinstance(owner, torch.nn.Module) else function
        )
        variables = inspect.getclosurevars(code)
        roots += [*variables.nonlocals.items(), *variables.globals.items()]
    found: dict[int, tuple[str, str]] = {}
    for root, value in roots:
        if isinstance(value, torch.Tensor):
            found.setdefault(id(value), (root, "global"))
        elif isinstance(value, torch.nn.Module):
            for name, tensor in value.named_parameters(root):
                found.setdefault(id(tensor), (name, "parameter"))
            for name, tensor in value.named_buffers(root):
                found.setdefault(id(tensor), (name, "buffer"))
    return found
