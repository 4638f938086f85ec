"""Puts one of its operands in the place of a call or an operation."""

import ast

from conformance_scripts.reduction.draft import Draft, mentions_compile
from conformance_scripts.reduction.edits.edit import Change, Sites


def bypass(position: int) -> Change:
    def change(draft: Draft, sites: Sites) -> None:
        nodes = draft.nodes()
        imported = {
            node.asname or node.name.partition(".")[0]
            for node in nodes
            if isinstance(node, ast.alias)
        }
        # To bypass a call that is a whole statement is to drop it.
        whole = {node.value for node in nodes if isinstance(node, ast.Expr)}

        class Bypass(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> ast.AST:
                count = 0 if node in whole else len(_operands(node, imported))
                is_taken = position < count and sites.take()
                self.generic_visit(node)
                operands = _operands(node, imported) if is_taken else []
                return operands[position] if position < len(operands) else node

        for source in draft.sources.values():
            Bypass().visit(source)

    return change


def _operands(node: ast.AST, imported: set[str]) -> list[ast.expr]:
    """Those that may well be a tensor or a model."""
    operands: list[ast.expr] = []
    match node:
        case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
            operands = [left, right]
        case ast.UnaryOp(_, operand) | ast.Subscript(operand, _, ast.Load()):
            operands = [operand]
        case ast.Call(function, arguments) if not _is_compile(function):
            operands = arguments
            if isinstance(function, ast.Attribute) and not _is_name(function.value, imported):
                operands = [function.value, *arguments]
    literals = ast.Constant | ast.Starred | ast.Tuple | ast.List | ast.Dict | ast.GeneratorExp
    return [operand for operand in operands if not isinstance(operand, literals)]


def _is_compile(function: ast.expr) -> bool:
    return not isinstance(function, ast.Call) and mentions_compile(function)


def _is_name(owner: ast.expr, imported: set[str]) -> bool:
    """Whether a call of its attribute is a call of a function or a layer, and not of a method."""
    while isinstance(owner, ast.Attribute):
        owner = owner.value
    return isinstance(owner, ast.Name) and owner.id in {"self", *imported}
