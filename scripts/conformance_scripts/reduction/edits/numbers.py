"""Makes loop counts and sizes smaller."""

import ast
from collections.abc import Callable

from conformance_scripts.reduction.draft import Draft
from conformance_scripts.reduction.edits.edit import Change, Sites


def loops_to(smaller: Callable[[int], int]) -> Change:
    """Also those that build a list of layers. A count that is no literal is taken to be large."""

    def change(draft: Draft, sites: Sites) -> None:
        for node in draft.nodes():
            match node:
                case ast.Call(ast.Name("range"), [count]):
                    known = _size(count)
                    new = smaller(known or 0)
                    if (known is None or new < known) and sites.take():
                        node.args = [ast.Constant(new)]

    return change


def sizes_to(smaller: Callable[[int], int]) -> Change:
    """Equal numbers change together, as the sizes that must agree are mostly written so."""

    def change(draft: Draft, sites: Sites) -> None:
        nodes = draft.nodes()
        seeds = {
            argument
            for node in nodes
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("seed")
            for argument in node.args
        }
        literals = [n for n in nodes if isinstance(n, ast.Constant) and _size(n) and n not in seeds]
        sizes = {_size(literal) or 0 for literal in literals}
        sizes |= {int(word) for word in draft.arguments if word.isdecimal()}
        new = {
            size: smaller(size)
            for size in sorted(sizes, reverse=True)
            if 2 <= smaller(size) < size and sites.take()
        }
        for literal in literals:
            literal.value = new.get(_size(literal) or 0, literal.value)
        words = {str(size): str(value) for size, value in new.items()}
        draft.arguments = [words.get(word, word) for word in draft.arguments]

    return change


def _size(node: ast.AST) -> int | None:
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None
