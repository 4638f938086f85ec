"""Says where in a user's model a node of one of Dynamo's graphs comes from."""

import contextlib
import operator
import re
import sys
import traceback
from typing import Any

import torch
from torch._dynamo.symbolic_convert import InstructionTranslator
from torch.fx import GraphModule, Node

from conformance_scripts.ownership import PYTORCH_FOLDER

_FRAME = re.compile(r'File "(.+)", line (\d+)')


class NodeSources:
    """To be made while Dynamo compiles the graph, as its names for modules are of that frame."""

    def __init__(self, graph: GraphModule) -> None:
        self._modules: dict[str, torch.nn.Module] = {}
        for path in {path for node in graph.graph.nodes for path in _module_paths(node)}:
            with contextlib.suppress(Exception):
                self._modules[path] = _follow(path, InstructionTranslator.current_tx())

    def module_name(self, node: Node) -> str:
        """Within the outermost module. To be asked while the graph runs."""
        # After a graph break, the modules around the graph are on Python's own stack.
        frames = [frame for frame, _ in traceback.walk_stack(sys._getframe())][::-1]
        candidates = [frame.f_locals.get("self") for frame in frames]
        candidates += map(self._modules.get, _module_paths(node))
        modules = [each for each in candidates if isinstance(each, torch.nn.Module)]
        for root in modules:
            for name, module in root.named_modules():
                if module is modules[-1]:
                    return ".".join(part for part in name.split(".") if part != "_orig_mod")
        return ""


def source_line(node: Node) -> tuple[str, int] | None:
    """The innermost one outside PyTorch."""
    frames = _FRAME.findall(node.meta.get("stack_trace") or "")
    outside = [(file, int(line)) for file, line in frames if not file.startswith(PYTORCH_FOLDER)]
    return outside[-1] if outside else None


def operation_name(node: Node) -> str:
    source = node.args[0] if node.target is operator.getitem else None
    if isinstance(source, Node) and isinstance(source.meta.get("example_value"), tuple | list):
        return operation_name(source)
    return getattr(node.target, "__name__", str(node.target)).partition(".")[0]


def _follow(path: str, frame: Any) -> Any:
    scope, *names = (name for name in re.findall(r"[^\[\]().,' ]+", path) if name != "getattr")
    value = frame.f_locals if scope == "L" else frame.f_globals
    for name in names:
        if isinstance(value, list | tuple):
            value = value[int(name)]
        else:
            value = value[name] if isinstance(value, dict) else getattr(value, name)
    return value


def _module_paths(node: Node) -> list[str]:
    """Such as `L['self'].layers.3`, for the outermost module first."""
    return [entry[0] for entry in (node.meta.get("nn_module_stack") or {}).values()]
