"""Runs the script in eager, and makes the first draft from what it sees."""

import ast
import functools
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any

import torch
from conformance_worker.own_files import is_own_file
from conformance_worker.protocol import Json
from torch.utils._pytree import tree_flatten

from conformance_scripts.ownership import PYTORCH_FOLDER, file_of, is_users
from conformance_scripts.reduction import effects, surgery
from conformance_scripts.reduction.draft import MAIN, Draft, Layer, Line, set_origin, statements
from conformance_scripts.script import Script

# A package with more source than this is a library, wherever it lies.
_MAX_PACKAGE_BYTES = 256 << 10


class Survey:
    def __init__(self, script: Script, suspect: str) -> None:
        self._script = script
        self._suspect = suspect
        self._layers: dict[str, Layer] = {}
        self._effects: set[str] = set()
        self._imported = set(sys.modules)

    def run(self) -> Json:
        surgery.edit_models(self._watch)
        effects.listen(self._effects.add)
        self._script.run(excuse_assertions=lambda: True)
        return {"draft": self._draft().dumps()}

    def _draft(self) -> Draft:
        files = {
            name: file
            for name, module in sys.modules.copy().items()
            if name not in self._imported and os.path.isfile(file := file_of(module))
        }
        own = {name: file for name, file in files.items() if is_users(file)}
        taken = {name: file for name, file in own.items() if _can_be_taken(name, own)}
        script = self._script
        return Draft(
            name=os.path.basename(script.name),
            sources={MAIN: _read(script.path)}
            | {_import_path(name, file): _read(file) for name, file in taken.items()},
            arguments=script.arguments,
            folder=os.path.dirname(script.path) if taken != own else None,
            imports=[name for name in files if name not in own],
            effects=sorted(self._effects),
            layers=list(self._layers.values()),
            suspect=self._suspect,
        )

    def _watch(self, function: Any, layers: dict[str, Any], _compile: Callable[..., Any]) -> Any:
        for path, layer in layers.items():
            # A hook would turn off the fast paths of some layers.
            layer.forward = functools.wraps(layer.forward)(
                functools.partial(self._forward, path, layer, layer.forward)
            )
        return function

    def _forward(self, path: str, layer: Any, forward: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = forward(*args, **kwargs)
        if path not in self._layers:
            given = [x for x in tree_flatten((args, kwargs))[0] if isinstance(x, torch.Tensor)]
            self._layers[path] = Layer(
                path=path,
                kind=f"{type(layer).__name__}({layer.extra_repr()}) {list(map(_form, given))}",
                elements=sum(tensor.numel() for tensor in (*given, *layer.parameters())),
                keeps_shape=bool(args) and _form(result) == _form(args[0]) is not None,
                is_own=is_users(file_of(type(layer))),
                called_at=_calling_line(),
            )
        return result


def _form(value: Any) -> tuple[Any, ...] | None:
    is_plain = isinstance(value, torch.Tensor) and not value.is_nested
    return (value.dtype, *value.shape) if is_plain else None


def _calling_line() -> Line:
    frame = next(
        frame
        for frame in reversed(traceback.extract_stack())
        if not (frame.filename.startswith((PYTORCH_FOLDER, "<")) or is_own_file(frame.filename))
    )
    return Line(frame.filename, frame.lineno or 0)


def _can_be_taken(name: str, own: dict[str, str]) -> bool:
    package = name.partition(".")[0]
    files = [file for other, file in own.items() if other.partition(".")[0] == package]
    is_small = sum(map(os.path.getsize, files)) <= _MAX_PACKAGE_BYTES
    return is_small and all(file.endswith(".py") for file in files)


def _import_path(name: str, file: str) -> str:
    return name.replace(".", "/") + ("/__init__.py" if file.endswith("/__init__.py") else ".py")


def _read(file: str) -> ast.Module:
    """A draft runs elsewhere, and must still find the data that lies beside its files."""

    class PinnedFile(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            is_read = node.id == "__file__" and isinstance(node.ctx, ast.Load)
            return ast.Constant(file) if is_read else node

    with open(file, "rb") as source:
        tree: ast.Module = PinnedFile().visit(ast.parse(source.read()))
    for statement in statements(tree):
        set_origin(statement, Line(file, statement.lineno))
    return tree
