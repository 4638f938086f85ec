"""Cuts Dynamo's graph into compiled pieces, and the nodes between them, which eager runs.

A piece writes to none of its operands and returns only new tensors. A view that is needed after it
is made again in eager, so PyTorch's own rules for aliases and autograd hold across pieces.
"""

import operator
from collections.abc import Callable
from typing import Any

import conformance_native as native
import torch
from torch.fx import Graph, GraphModule, Node

from conformance_compiler import sizes
from conformance_compiler.eager import EagerPiece
from conformance_compiler.settings import Settings
from conformance_compiler.spellings import NotLoweredError, name_of
from conformance_compiler.translation import Translation, can_follow, example_of, translate

# These look at a tensor's own place in autograd's graph, which it has only outside a piece.
_OBSERVERS = {"grad", "backward", "register_hook", "retain_grad", "requires_grad_", "detach_"}
# Dynamo has one example for a tensor before and after these, so it is wrong for one of the two.
_RESHAPERS = {
    *("resize_", "resize_as_", "set_", "as_strided_", "squeeze_", "unsqueeze_", "t_"),
    *("transpose_", "swapaxes_", "swapdims_"),
}
_SIZES = {"shape", "size", "numel", "sym_size", "sym_numel"}


def title_of(node: Node) -> str:
    if node.target is getattr:
        return str(node.args[1])
    name: str = node.target if isinstance(node.target, str) else name_of(node.target)
    return name.split(".")[1] if name.startswith("aten.") else name


class Partition:
    def __init__(self, module: GraphModule, settings: Settings) -> None:
        self._module = module
        self._settings = settings
        self._symbols = sizes.symbols_of(module.graph)
        self._graph = Graph()
        # What stands for a node in the new graph.
        self._copies: dict[Node, Any] = {}
        # The items of a node's results go into a piece with it, and so before their turn.
        self._taken: set[Node] = set()
        self._reshaped = {
            id(example_of(target)) for node in module.graph.nodes for target in _reshaped_by(node)
        }
        self._begin_piece()

    def build(self) -> Callable[..., Any]:
        for node in self._module.graph.nodes:
            if node in self._taken or self._hoist(node):
                continue
            try:
                self._add(node)
            except NotLoweredError as reason:
                self._end_piece()
                self._copy(node)
                if node.op.startswith("call_") and _touches_tensors(node) and not _unpacks(node):
                    self._settings.leave_to_eager(title_of(node), str(reason))
        run: Callable[..., Any] = GraphModule(self._module, self._graph).forward
        return run

    def _begin_piece(self) -> None:
        self._piece: dict[Node, Translation] = {}
        self._device: torch.device | None = None
        self._variables: dict[Node, str] = {}
        # For each tensor of the piece, the node that made its memory, if that is in the piece.
        self._roots: dict[Node, Node | None] = {}

    def _copy(self, node: Node) -> None:
        self._copies[node] = self._graph.node_copy(node, self._copies.__getitem__)

    def _hoist(self, node: Node) -> bool:
        """Puts a node that needs no tensor's data before the piece, which can then go on."""
        value = example_of(node)
        parts = value if isinstance(value, torch.Size) else [value]
        if (
            node.op.startswith("call_")
            and title_of(node) in _SIZES
            and all(sizes.is_computable(part, self._symbols) for part in parts)
        ):
            computed = tuple(
                sizes.compute(
                    part,
                    lambda symbol: self._copies[self._symbols[symbol]],
                    lambda function, *operands: self._graph.call_function(function, operands),
                )
                for part in parts
            )
            self._copies[node] = computed if isinstance(value, torch.Size) else computed[0]
            return True
        is_arithmetic = getattr(node.target, "__module__", "") in ("_operator", "math")
        if node.op in ("placeholder", "get_attr") or (is_arithmetic and not _touches_tensors(node)):
            self._copy(node)
            return True
        return False

    def _add(self, node: Node) -> None:
        if not can_follow(node):
            raise NotLoweredError("it has no lowering")
        if any(id(example_of(each)) in self._reshaped for each in [node, *node.all_input_nodes]):
            raise NotLoweredError("the sizes of one of its tensors change in place")
        translation = translate(node, self._symbols, self._variable_of)
        if self._device not in (None, translation.device):
            self._end_piece()
            self._add(node)
            return
        self._require_own_target(translation.written)
        is_one = not isinstance(example_of(node), list | tuple)
        if not is_one and not all(_is_item(user) for user in node.users):
            raise NotLoweredError("its results are used as one list")

        self._piece[node] = translation
        self._device = translation.device
        items = {node: 0} if is_one else {user: user.args[1] for user in node.users}
        for item, position in items.items() if translation.results else ():
            self._piece.setdefault(item, Translation(viewed=translation.viewed))
            self._variables[item] = translation.results[position]
            self._roots[item] = self._roots.get(translation.viewed) if translation.viewed else item
        self._taken.update(items)
        if any(map(_is_observed, items)):
            self._end_piece()

    def _variable_of(self, node: Node) -> str:
        variable: str = self._variables.get(node, node.name)
        return variable

    def _require_own_target(self, written: Node | None) -> None:
        if written is None:
            return
        root = self._roots.get(written)
        if root is None:
            raise NotLoweredError("it writes to an argument, or to what eager has made")
        for node, translation in self._piece.items():
            if translation.may_copy and translation.viewed and self._roots.get(node) is root:
                raise NotLoweredError("it writes to memory that a reshape may have copied")

    def _end_piece(self) -> None:
        piece = self._piece
        needed = {node for node in piece if any(user not in piece for user in node.users)}
        for node in reversed(piece):
            if node in needed and piece[node].written:
                needed.add(piece[node].written)
            elif node in needed and piece[node].viewed:
                needed.update(each for each in node.all_input_nodes if each in piece)
        made = [node for node in piece if node in needed and not piece[node].viewed]
        if made:
            self._call_piece(made)
        for node, translation in piece.items():
            if not made or (node in needed and translation.viewed and not translation.written):
                self._copy(node)
            elif node in needed and translation.written:
                self._copies[node] = self._copies[translation.written]
        self._begin_piece()

    def _call_piece(self, made: list[Node]) -> None:
        piece = self._piece
        outside = {
            each: None
            for node, translation in piece.items()
            for each in (*node.all_input_nodes, *translation.reads)
            if each not in piece
        }
        graph = Graph()
        operands: dict[str, Any] = {}

        def take(name: str, operand: Any) -> Any:
            if isinstance(operand, tuple):
                return tuple(take(f"{name}__{axis}", size) for axis, size in enumerate(operand))
            operands[name] = operand
            return graph.placeholder(name)

        copies = {node: take(node.name, self._copies[node]) for node in outside}
        for node in piece:
            copies[node] = graph.node_copy(node, copies.__getitem__)
        graph.output(tuple(copies[node] for node in made))
        titles = [title_of(node) for node, translation in piece.items() if translation.statements]
        compiled = native.Piece(
            [*operands],
            [statement for translation in piece.values() for statement in translation.statements],
            [self._variables[node] for node in made],
            str(self._device),
            self._settings.switches,
            EagerPiece(GraphModule(self._module, graph).forward, titles, self._settings),
        )
        results = self._graph.call_function(_as_function(compiled), tuple(operands.values()))
        for position, node in enumerate(made):
            self._copies[node] = self._graph.call_function(operator.getitem, (results, position))


def _as_function(piece: native.Piece) -> Callable[..., Any]:
    """A graph can call only what has a name."""
    run = piece.run

    def compiled_piece(*operands: Any) -> Any:
        return run(*operands)

    return compiled_piece


def _is_item(node: Node) -> bool:
    return node.target is operator.getitem and isinstance(node.args[1], int)


def _unpacks(node: Node) -> bool:
    return _is_item(node) and not isinstance(example_of(node.args[0]), torch.Tensor)


def _is_observed(node: Node) -> bool:
    """Whether someone can ask for the gradient that reaches this tensor from its later uses."""
    is_returned = any(user.op == "output" for user in node.users)
    if is_returned and len(node.users) > 1 and getattr(example_of(node), "requires_grad", False):
        return True
    return any(title_of(user) in _OBSERVERS for user in node.users)


def _touches_tensors(node: Node) -> bool:
    """A node without an example may hold anything."""
    numbers = int | float | torch.SymInt | torch.SymFloat | torch.SymBool | torch.Size
    return not all(
        isinstance(example_of(each), numbers) for each in node.all_input_nodes
    ) or isinstance(example_of(node), torch.Tensor)


def _reshaped_by(node: Node) -> list[Node]:
    if not node.op.startswith("call_"):
        return []
    targets = node.args[:1] if title_of(node) in _RESHAPERS else [node.kwargs.get("out")]
    return [leaf for leaf in torch.utils._pytree.tree_leaves(targets) if isinstance(leaf, Node)]
