"""The parts of a compiler of exported programs: its translation of each operator.

One that is off is left to eager. Its results become inputs of the rest of the program, which is
exported and compiled anew.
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
        # In the program's order. With those before it off, an operator gets eager's operands.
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
        return f"translation of {node.target.overloadpacket}{''.join(chosen)}"


def _run_around(module: Any, cut: list[Node], compile_rest: Function, *inputs: Any) -> list[Any]:
    eager = Interpreter(module, garbage_collect_values=False)
    results: list[Any] = tree_leaves(eager.run(*inputs, enable_io_processing=False))
    outputs = enumerate(tree_leaves(module.graph.output_node().args))
    left = [at for at, node in outputs if node.op == "call_function" and node not in cut]

    def rest(inputs: Any, given: Any) -> list[Any]:
        known = dict(zip(cut, given, strict=True))
        values = Interpreter(module).run(*inputs, initial_env=known, enable_io_processing=False)
        return [tree_leaves(values)[at] for at in left]

    if left:
        compiled = compile_rest(rest)(inputs, [eager.env[node] for node in cut])
        for at, value in zip(left, compiled, strict=True):
            results[at] = value
    return results
