"""Puts a block in the place of the `if`, `with`, `try` or loop that it belongs to."""

import ast

from conformance_scripts.reduction.draft import Draft, blocks, statements
from conformance_scripts.reduction.edits.edit import Change, Sites

_WRAPPERS = (ast.If, ast.With, ast.Try, ast.For, ast.While)


def unwrap(part: str) -> Change:
    def contents(statement: ast.stmt) -> list[ast.stmt]:
        return getattr(statement, part, []) if isinstance(statement, _WRAPPERS) else []

    def change(draft: Draft, sites: Sites) -> None:
        for source in draft.sources.values():
            for node in reversed([source, *statements(source)]):
                for block in blocks(node):
                    block[:] = [
                        inner
                        for each in block
                        for inner in (contents(each) if contents(each) and sites.take() else [each])
                    ]

    return change
