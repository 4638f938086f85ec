"""Turns a draft into one script that stands alone, and its lines back into the user's."""

import ast
import functools
import textwrap
from pathlib import Path

from conformance_scripts.reduction.draft import (
    MAIN,
    Draft,
    Line,
    blocks,
    mentions_compile,
    origin,
    statements,
)


def script_of(draft: Draft, is_guarded: bool = False) -> str:
    """A guarded script is for trying out. It has the same lines in the same places."""
    return _head(draft, is_guarded) + ast.unparse(_body(draft)) + "\n"


def place_in_original(draft: Draft, layer: str, file: str, number: int) -> tuple[str, Line]:
    """The user's layer and line for those of the draft's script. Each may be unknown."""
    path = ".".join(filter(None, (draft.only if draft.layers else "", layer))) or draft.only
    own = [name for name in draft.sources if name != MAIN and file.endswith("/" + name)]
    line: Line | None
    if own:
        line = _origin_at(draft.sources[max(own, key=len)], number)
    elif Path(file).name == draft.name:
        line = _origin_at(_body(draft), number - _head(draft, False).count("\n"))
    else:
        line = Line(file, number) if number else None
    if line is None and path and (seen := draft.layer(path)):
        line = seen.called_at
    return path, line or next(filter(None, map(origin, _compiled(draft))), Line(draft.name, 0))


def _compiled(draft: Draft) -> list[ast.stmt]:
    """The bodies of the functions that torch.compile is given, and then the lines that call it."""
    every = [each for source in draft.sources.values() for each in statements(source)]
    compiling = [each for each in every if not any(blocks(each)) and mentions_compile(each)]
    given = {
        argument.id
        for node in draft.nodes()
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("compile")
        for argument in node.args
        if isinstance(argument, ast.Name)
    }
    bodies = [
        statement
        for each in every
        if isinstance(each, ast.FunctionDef)
        and (each.name in {*given, "forward"} or any(map(mentions_compile, each.decorator_list)))
        for statement in each.body
    ]
    return bodies + compiling


def _origin_at(source: ast.Module, number: int) -> Line | None:
    printed = statements(ast.parse(ast.unparse(source)))
    pairs = zip(printed, statements(source), strict=True)
    return next((origin(ours) for theirs, ours in pairs if theirs.lineno == number), None)


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _body(draft: Draft) -> ast.Module:
    return ast.Module([each for each in draft.sources[MAIN].body if not _is_future(each)], [])


def _head(draft: Draft, is_guarded: bool) -> str:
    lines = [ast.unparse(each) for each in draft.sources[MAIN].body if _is_future(each)]
    guard = "__import__('conformance_scripts.reduction.effects', fromlist='*').allow_only"
    lines.append(f"{guard}({draft.effects!r})" if is_guarded else f"# Reduced from {draft.name!r}.")
    if calls := _calls(draft):
        lines += [*_definitions_for(calls), *calls, ""]
    return "\n".join(lines) + "\n"


def _calls(draft: Draft) -> list[str]:
    calls = []
    if draft.arguments:
        calls.append(f"sys.argv[1:] = {draft.arguments!r}")
    if draft.folder:
        calls.append(f"sys.path.insert(0, {draft.folder!r})")
    if modules := [name for name in draft.sources if name != MAIN]:
        items = (f"{name!r}: {_quoted(ast.unparse(draft.sources[name]))},\n" for name in modules)
        calls.append("provide_modules({\n" + "".join(items) + "})")
    if draft.cut:
        calls.append("compile_alone({!r}, divisor={}, longest={})".format(draft.only, *draft.cut))
    elif draft.only and draft.layers:
        calls.append(f"compile_only({draft.only!r})")
    if draft.skipped:
        calls.append(f"skip_layers({', '.join(map(repr, draft.skipped))})")
    return calls


def _quoted(source: str) -> str:
    escaped = source.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    return '"""\\\n' + textwrap.indent(escaped, "    ") + '\n"""'


def _definitions_for(calls: list[str]) -> list[str]:
    """The imports and functions of `surgery` that the calls need, in their order there."""
    needed = _names_in(ast.parse("\n".join(calls)))
    chosen: list[str] = []
    for statement in reversed(_surgery()):
        if isinstance(statement, ast.FunctionDef) and statement.name in needed:
            needed |= _names_in(statement)
            chosen.append(f"\n{ast.unparse(statement)}\n")
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            alias = statement.names[0]
            if (alias.asname or alias.name.partition(".")[0]) in needed:
                chosen.append(ast.unparse(statement))
    return chosen[::-1]


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


@functools.cache
def _surgery() -> list[ast.stmt]:
    class Unannotated(ast.NodeTransformer):
        def visit_arg(self, node: ast.arg) -> ast.AST:
            return ast.arg(node.arg)

        def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
            node.returns = None
            return self.generic_visit(node)

        def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
            return ast.copy_location(ast.Assign([node.target], node.value or node.target), node)

    source = Path(__file__).with_name("surgery.py").read_text(encoding="utf-8")
    tree: ast.Module = Unannotated().visit(ast.parse(source))
    return tree.body
