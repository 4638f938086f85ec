"""Tells without running it that an edit has broken a draft, which most edits do."""

import ast
import builtins
import symtable
import warnings
from collections.abc import Iterator

from conformance_scripts.reduction.draft import Draft, mentions_compile


def flaws(draft: Draft) -> set[str]:
    """The user's script may have some too, so only a new one counts."""
    found = set() if any(map(mentions_compile, draft.sources.values())) else {"no compile"}
    for name, source in draft.sources.items():
        text = ast.unparse(source)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                compile(text, name, "exec", dont_inherit=True)
        except SyntaxError:
            return {"syntax"}
        found |= _unbound_names(symtable.symtable(text, name, "exec"))
    return found | _unset_attributes(draft)


def _unbound_names(module: symtable.SymbolTable) -> set[str]:
    def scopes(scope: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
        yield scope
        for child in scope.get_children():
            yield from scopes(child)

    symbols = [
        symbol
        for scope in scopes(module)
        for symbol in scope.get_symbols()
        if scope is module or symbol.is_global()
    ]
    bound = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    return {s.get_name() for s in symbols if s.is_referenced()} - bound - vars(builtins).keys()


def _unset_attributes(draft: Draft) -> set[str]:
    """Those that a method reads of its own object, and that nothing defines."""
    read, defined = set(), set()
    for node in draft.nodes():
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            defined.add(node.attr)
        for method in node.body if isinstance(node, ast.ClassDef) else ():
            if isinstance(method, ast.FunctionDef) and method.args.args:
                defined.add(method.name)
                read |= {
                    use.attr
                    for use in ast.walk(method)
                    if isinstance(use, ast.Attribute)
                    and getattr(use.value, "id", None) == method.args.args[0].arg
                }
    return {f".{name}" for name in read - defined}
