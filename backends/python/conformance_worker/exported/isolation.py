"""The parts of a compiler of exported programs: its translation of each operator.

One that is off is left to eager. The rest of the program is exported and compiled anew, with that
operator's results among its inputs.
"""

import functools
import operator
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.fx import Interpreter, Node
from torch.utils._pytree import tree_leaves

from conformance_worker.exported.compiler import Compiler
from conformance_worker.exported.function import Function, exporting
from conformance_worker.parts.operators import tensors_in
from conformance_worker.protocol import Json


class Isolation:
    """Stands in for `Compiler.compile` in a request that lists parts or switches some off."""

    def __init__(self, compiler: Compiler, request: Json) -> None:
        self._compiler = compiler
        self._off = set(request.get("off", ()))
        self._met: dict[str, None] = {}

    def compile(self, function: Function, layer: str | None = None, **options: Any) -> Function:
        def partly(program: ExportedProgram) -> Function:
            return self._partly(layer, options, program)

        return exporting(partly, self._compiler.as_input, function, **options)

    def parts(self) -> list[Json]:
        return [{"name": name} for name in self._met]

    def _partly(self, layer: str | None, options: Json, program: ExportedProgram) -> Function:
        compiler = self._compiler
        options = options | {"strict": False} | compiler.fallback(program, options)
        program = program.run_decompositions(None if compiler.takes_core_operators else {})
        module = program.module(check_guards=False)
        if program.graph_signature.user_inputs_to_mutate:
            # Eager and the rest would each write to them, so such a program has no parts.
            return functools.partial(Interpreter(module).run, enable_io_processing=False)
        names = {
            node: self._name_of(node, options)
            for node in module.graph.nodes
            if isinstance(node.target, torch._ops.OpOverload) and tensors_in(node.meta.get("val"))
        }
        self._met |= dict.fromkeys(names.values())
        # To list the parts, nothing need be compiled.
        cut = [node for node, name in names.items() if name in self._off or not self._off]
        cut += [user for node in cut for user in node.users if user.target is operator.getitem]
        compile_rest = functools.partial(compiler.compile, layer=layer, **options)
        return functools.partial(_run_around, module, cut, compile_rest)

    def _name_of(self, node: Node, options: Json) -> str:
        """An option may choose other code, which has other bugs."""
        chosen = [
            f" with {name}={str(options[name]).lower()}"
            for name, default in self._compiler.own_options.items()
            if options.get(name, default) != default
        ]
        return f"translation of {_subject_of(node)}{''.join(chosen)}"


def _subject_of(node: Node) -> str:
    """PyTorch resolves a lazy bit by a copy, which is no operator of the program's."""
    if node.target is torch.ops.aten.clone.default:
        operand = node.args[0].meta["val"]
        if operand.is_conj() or operand.is_neg():
            return "a conj or neg bit"
    return str(node.target.overloadpacket)


def _run_around(module: Any, cut: list[Node], compile_rest: Function, *inputs: Any) -> list[Any]:
    """The rest gives the operands of what is cut out, and takes its results.

    So it is compiled once, and run until a wrong value has had time to pass through every cut.
    """
    output = module.graph.output_node()
    read = dict.fromkeys(node for user in (*cut, output) for node in user.all_input_nodes)
    made = [
        node
        for node in read
        if node.op == "call_function" and node not in cut and torch.is_tensor(node.meta.get("val"))
    ]

    def values(inputs: Any, nodes: list[Node], known: Any) -> dict[Node, Any]:
        interpreter = Interpreter(module, garbage_collect_values=False)
        given = dict(zip(nodes, known, strict=True))
        interpreter.run(*inputs, initial_env=given, enable_io_processing=False)
        return dict(interpreter.env)

    def rest(inputs: Any, given: Any) -> list[Any]:
        return list(map(values(inputs, cut, given).get, made))

    compiled, found = compile_rest(rest), values(inputs, [], [])
    for _ in made:
        found = values(inputs, made, compiled(inputs, [found[node] for node in cut]))
    return list(tree_leaves(found[output]))
