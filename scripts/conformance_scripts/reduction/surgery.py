"""What a draft does to a model whose source it cannot edit.

`printing` copies the functions that a draft calls into its script, so they import nothing of ours.
"""

import functools
import importlib.machinery
import inspect
import pathlib
import sys
import tempfile
import textwrap
import types
from collections.abc import Callable
from typing import Any

import torch
from torch.utils import _pytree as pytree


def edit_models(edit: Callable[[Any, dict[str, Any], Callable[[Any], Any]], Any]) -> None:
    """torch.compile(function) then gives edit(function, its layers by name, torch.compile)."""
    real_compile = torch.compile

    def compile_edited(function: Any = None, **options: Any) -> Any:
        if function is None:
            return functools.partial(compile_edited, **options)
        compile = functools.partial(real_compile, **options)
        model = getattr(function, "__self__", function)
        if isinstance(model, torch.nn.Module):
            return edit(function, dict(model.named_modules()), compile)
        edited: list[Any] = []

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if not edited:
                seen = {**vars(sys.modules["__main__"]), **kwargs}
                seen |= {f"args[{index}]": value for index, value in enumerate(args)}
                if inspect.isfunction(function):
                    seen |= inspect.getclosurevars(function).nonlocals
                layers = {
                    path: layer
                    for name, value in seen.items()
                    if isinstance(value, torch.nn.Module)
                    for path, layer in value.named_modules(prefix=name)
                }
                edited.append(edit(function, layers, compile))
            return edited[0](*args, **kwargs)

        return call

    torch.compile = compile_edited


def compile_only(path: str) -> None:
    """Of the model, only this layer is compiled."""

    def edit(function: Any, layers: dict[str, Any], compile: Callable[[Any], Any]) -> Any:
        if path in layers:
            layers[path].forward = compile(layers[path].forward)
        return function

    edit_models(edit)


def compile_alone(path: str, divisor: int, longest: int) -> None:
    """The script ends with this layer's first call, for which it is made smaller and compiled."""

    def smaller(value: Any) -> Any:
        if type(value) is int:
            return min(value if value % divisor else value // divisor, longest)
        if not isinstance(value, torch.Tensor):
            return value
        part = value.detach()[tuple(slice(smaller(size)) for size in value.shape)]
        if part.dtype in (torch.int32, torch.int64):
            part = part % longest
        return part.requires_grad_(value.requires_grad).clone()

    def run(layer: Any, forward: Any, /, *args: Any, **kwargs: Any) -> None:
        for part in layer.modules():
            for name, value in vars(part).items():
                if not name.startswith("_"):
                    vars(part)[name] = pytree.tree_map(smaller, value)
            for name, value in list(part.named_parameters(recurse=False)):
                setattr(part, name, torch.nn.Parameter(smaller(value), value.requires_grad))
            for name, value in list(part.named_buffers(recurse=False)):
                setattr(part, name, smaller(value))
        args, kwargs = pytree.tree_map(smaller, (args, kwargs))
        results = pytree.tree_flatten(forward(*args, **kwargs))[0]
        if results := [result for result in results if getattr(result, "requires_grad", False)]:
            torch.autograd.backward(results, [torch.randn_like(result) for result in results])
        sys.exit()

    def edit(function: Any, layers: dict[str, Any], compile: Callable[[Any], Any]) -> Any:
        if path in layers:
            layer = layers[path]
            layer.forward = functools.partial(run, layer, compile(layer.forward))
        return function

    edit_models(edit)


def skip_layers(*paths: str) -> None:
    """These layers hand on their first argument."""

    def edit(function: Any, layers: dict[str, Any], compile: Callable[[Any], Any]) -> Any:
        for path in layers.keys() & paths:
            layers[path].forward = lambda given, *_args, **_kwargs: given
        return compile(function)

    edit_models(edit)


def provide_modules(sources: dict[str, str]) -> None:
    """These are imported in place of any others of their names."""
    folder = tempfile.mkdtemp()
    for name, source in sources.items():
        pathlib.Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(folder, name).write_text(textwrap.dedent(source), encoding="utf-8")

    def find_spec(name: str, path: Any, _target: Any = None) -> Any:
        return None if path else importlib.machinery.PathFinder.find_spec(name, [folder])

    sys.meta_path.insert(0, types.SimpleNamespace(find_spec=find_spec))
