"""Drops the script's arguments, keywords, decorators, and the items of lists of layers."""

import ast
from typing import TypeVar

from conformance_scripts.reduction.draft import Draft, mentions_compile
from conformance_scripts.reduction.edits.edit import Sites

T = TypeVar("T")


def drop_arguments(draft: Draft, sites: Sites) -> None:
    """An option goes together with its values."""
    options: list[list[str]] = []
    for word in draft.arguments:
        if word.startswith("-") or not options:
            options.append([])
        options[-1].append(word)
    draft.arguments = [word for option in _rest(options, sites) for word in option]


def drop_keywords(draft: Draft, sites: Sites) -> None:
    for node in draft.nodes():
        if isinstance(node, ast.Call):
            node.keywords = _rest(node.keywords, sites)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.decorator_list = [
                each for each in node.decorator_list if mentions_compile(each) or not sites.take()
            ]


def drop_items(draft: Draft, sites: Sites) -> None:
    for node in draft.nodes():
        match node:
            case ast.Call(function) if ast.unparse(function).endswith("Sequential"):
                node.args = _rest(node.args, sites)
            case ast.Dict(keys, values):
                items = _rest(list(zip(keys, values, strict=True)), sites)
                node.keys, node.values = [key for key, _ in items], [value for _, value in items]
            case ast.With(items=[_, _, *_]):
                node.items = _rest(node.items, sites) or node.items
            case ast.For(iter=ast.Tuple() as row) | ast.Return(ast.Tuple() as row):
                row.elts = _rest(row.elts, sites)
            case ast.List([_, _, *_], ast.Load()):
                node.elts = _rest(node.elts, sites)


def _rest(items: list[T], sites: Sites) -> list[T]:
    return [item for item in items if not sites.take()]
