"""Drops statements of the script and of its own modules."""

import ast
from collections.abc import Callable

from conformance_scripts.reduction.draft import Draft, blocks
from conformance_scripts.reduction.edits.edit import Sites


def drop(draft: Draft, sites: Sites) -> None:
    _drop(draft, lambda _: sites.take())


def drop_unused(draft: Draft, sites: Sites) -> None:
    """These can nearly always go, and so all in one attempt."""
    used = {"forward"}
    for node in draft.nodes():
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            used.add(node.id if isinstance(node, ast.Name) else node.attr)

    def is_unused(name: str) -> bool:
        return name not in used and not name.startswith("__")

    def is_idle(statement: ast.stmt) -> bool:
        match statement:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                return is_unused(name)
            case ast.Assign(targets=[ast.Name(id=name) | ast.Attribute(ast.Name("self"), name)]):
                return is_unused(name)
            case ast.Import(names=[]) | ast.ImportFrom(names=[]) | ast.Expr(ast.Constant()):
                return True
        return False

    for node in draft.nodes():
        if isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [
                alias
                for alias in node.names
                if not (is_unused(alias.asname or alias.name.partition(".")[0]) and sites.take())
            ]
    _drop(draft, lambda each: is_idle(each) and (getattr(each, "names", 0) == [] or sites.take()))


def _drop(draft: Draft, goes: Callable[[ast.stmt], bool]) -> None:
    """From the end, so that a name's uses go before its definition is asked about."""

    def sift(node: ast.AST) -> None:
        for block in reversed(list(blocks(node))):
            kept = []
            for statement in reversed(block):
                sift(statement)
                if not isinstance(statement, ast.Pass) and not goes(statement):
                    kept.append(statement)
            block[:] = kept[::-1] or ([] if isinstance(node, ast.Module) else [ast.Pass()])

    for source in draft.sources.values():
        sift(source)
