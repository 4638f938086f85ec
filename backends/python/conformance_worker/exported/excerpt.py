"""The source of some functions, with all that they use of this package and nothing else."""

import ast
import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from typing import Any

_PACKAGE = __name__.rpartition(".")[0]


def excerpt(*functions: Callable[..., Any]) -> str:
    """What opens each file, such as its imports, comes first."""
    wanted: dict[str, set[str]] = {}
    for function in functions:
        _want(function.__module__, [function.__name__], wanted)
    opening: dict[str, None] = {}
    definitions: list[str] = []
    for module in _in_order(wanted):
        own: list[str] = []
        for statement, text in _statements(module):
            if isinstance(statement, ast.Import | ast.ImportFrom):
                texts = _import(statement, wanted[module])
            elif names := _bound(statement):
                own += [text] if names & wanted[module] else []
                continue
            else:
                texts = [text]
            if own:
                own += texts
            else:
                opening |= dict.fromkeys(texts)
        definitions += own
    return "\n\n\n".join(["\n".join(opening), *definitions]) + "\n"


def _want(module: str, names: Iterable[str], wanted: dict[str, set[str]]) -> None:
    """A statement that binds no name is there for its effect, such as turning telemetry off."""
    is_first_visit = module not in wanted
    new = set(names) - wanted.setdefault(module, set())
    wanted[module] |= new
    for statement, _ in _statements(module) if new else ():
        bound = _bound(statement)
        if isinstance(statement, ast.ImportFrom) and _is_ours(statement):
            _want(str(statement.module), bound & new, wanted)
        elif bound & new or (is_first_visit and not bound):
            used = (node.id for node in ast.walk(statement) if isinstance(node, ast.Name))
            _want(module, used, wanted)


def _in_order(wanted: dict[str, set[str]]) -> list[str]:
    """Python moves a module to the end of `sys.modules` once those that it imports are there."""
    return [module for module in sys.modules if wanted.get(module)]


@functools.cache
def _statements(module: str) -> list[tuple[ast.stmt, str]]:
    """With their text, and the comments above them."""
    source = inspect.getsource(sys.modules[module])
    lines = source.splitlines()
    statements = []
    start = 0
    for statement in ast.parse(source).body:
        if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
            statements.append((statement, "\n".join(lines[start : statement.end_lineno]).strip()))
        start = statement.end_lineno or start
    return statements


def _bound(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.Import(names) | ast.ImportFrom(_, names):
            return set(map(_name_of, names))
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return {name}
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return {name}
    return set()


def _name_of(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _is_ours(statement: ast.ImportFrom) -> bool:
    return str(statement.module).startswith(f"{_PACKAGE}.")


def _import(statement: ast.Import | ast.ImportFrom, wanted: set[str]) -> list[str]:
    origin = ""
    if isinstance(statement, ast.ImportFrom):
        if _is_ours(statement):
            return []
        origin = f"from {statement.module} "
    aliases = [alias for alias in statement.names if _name_of(alias) in wanted]
    return [f"{origin}import {ast.unparse(alias)}" for alias in aliases]
