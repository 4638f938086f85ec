"""One node of Dynamo's graph as statements.

The node is run on fake tensors. PyTorch's Python, such as `F.normalize`, is followed down to the
built-in functions that it calls, and each of those becomes a statement.
"""

import inspect
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import conformance_native as native
import torch
from torch._subclasses import FakeTensor
from torch.fx import Node, map_arg
from torch.overrides import TorchFunctionMode, redispatch_function

from conformance_compiler import sizes, subscripts
from conformance_compiler.choices import require_worthwhile
from conformance_compiler.spellings import NotLoweredError, call_of, name_of

_QUESTIONS = {
    *("dim", "ndim", "size", "shape", "numel", "dtype", "device", "layout", "__len__"),
    *("is_complex", "is_floating_point", "is_nested", "is_sparse", "is_cuda", "is_cpu", "is_meta"),
}
_PYTORCH_MODULES = {
    *("_operator", "builtins", "torch", "torch.functional", "torch.nn.functional"),
    *("torch._C._nn", "torch._C._fft", "torch._C._linalg", "torch._C._special"),
}
_UNUSUAL = "a tensor is not dense and on a CPU or a CUDA device, or its sizes depend on data"
# Whether these copy depends on strides or bits, which a fake tensor can have wrong.
_MAY_COPY = {
    *("reshape", "reshape_as", "flatten", "ravel", "contiguous", "resolve_conj", "resolve_neg"),
    "einsum",
}


def example_of(node: Node) -> Any:
    return node.meta.get("example_value")


def is_plain(value: object) -> bool:
    return (
        isinstance(value, FakeTensor)
        and value.device.type in ("cpu", "cuda")
        and value.layout == torch.strided
        and None not in map(sizes.typical, (*value.shape, *value.stride()))
    )


@dataclass
class Translation:
    """The statements read variables that are named after nodes."""

    statements: list[native.Statement] = field(default_factory=list)
    reads: dict[Node, None] = field(default_factory=dict)
    # The variable of each tensor that the node gives.
    results: list[str] = field(default_factory=list)
    # The operand whose memory the results share, and the one that is written to.
    viewed: Node | None = None
    written: Node | None = None
    may_copy: bool = False
    device: torch.device | None = None


def translate(
    node: Node, symbols: Mapping[Any, Node], variable_of: Callable[[Node], str]
) -> Translation:
    """Raises NotLoweredError."""
    recorder = _Recorder(node, symbols, variable_of)
    try:
        recorder.run()
    except native.Unsupported as refusal:
        raise NotLoweredError(str(refusal)) from None
    return recorder.translation


class _Recorder(TorchFunctionMode):  # type: ignore[misc]
    def __init__(
        self, node: Node, symbols: Mapping[Any, Node], variable_of: Callable[[Node], str]
    ) -> None:
        self.translation = Translation()
        self._node = node
        self._symbols = symbols
        self._variable_of = variable_of
        self._operands: dict[Node, Any] = {}
        # By a tensor's id, with the tensor, which keeps that id its own.
        self._names: dict[int, tuple[str, Any]] = {}
        self._count = 0

    def run(self) -> None:
        node = self._node
        arguments, keywords = map_arg((node.args, node.kwargs), self._operand)
        function = node.target
        if node.op == "call_method":
            function, arguments = getattr(arguments[0], node.target), arguments[1:]
        try:
            with self._examples()[0].fake_mode, torch.no_grad(), self:
                result = function(*arguments, **keywords)
        except (RuntimeError, TypeError, ValueError, IndexError) as error:
            raise NotLoweredError(f"it cannot be followed: {error}") from None
        self._note_results(_tensors_in(result))
        self._try_out()

    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        keywords = keywords or {}
        name = name_of(function)
        if name in _QUESTIONS:
            return function(*arguments, **keywords)
        if name in ("__getitem__", "__setitem__"):
            with self:
                return (subscripts.read if name == "__getitem__" else subscripts.write)(*arguments)
        if inspect.isfunction(function):
            with self:
                return redispatch_function(function, types, arguments, keywords)
        return self._record(function, arguments, keywords)

    def _record(self, function: Any, arguments: Any, keywords: Any) -> Any:
        call = call_of(function, arguments, keywords)
        require_worthwhile(call)
        spelled = self._argument(call.arguments)
        named = {key: self._argument(value) for key, value in call.keywords.items()}
        result = function(*arguments, **keywords)
        tensors = _tensors_in(result)
        self._require_plain(tensors)
        if call.name.endswith("_"):
            self._note_write(call.arguments[0])
            tensors = []
        self.translation.may_copy |= call.name in _MAY_COPY or "memory_format" in call.keywords
        names = [self._fresh_name() for _ in tensors]
        self._names |= {id(each): (name, each) for name, each in zip(names, tensors, strict=True)}
        self.translation.statements.append(native.Statement(names, call.op, spelled, named))
        return result

    def _examples(self) -> list[Any]:
        """The tensors that Dynamo has for the node's results, or for the target of its write."""
        examples = _tensors_in(example_of(self._node)) or [example_of(self._node.args[0])]
        self._require_plain(examples)
        return examples

    def _require_plain(self, tensors: list[Any]) -> None:
        for tensor in tensors:
            if not is_plain(tensor):
                raise NotLoweredError(_UNUSUAL)
            if self.translation.device not in (None, tensor.device):
                raise NotLoweredError("its tensors are on several devices")
            self.translation.device = tensor.device

    def _operand(self, node: Node) -> Any:
        if node not in self._operands:
            value = example_of(node)
            if isinstance(value, torch.Tensor):
                self._require_plain([value])
                value = value.detach()
                self._names[id(value)] = (self._read(node), value)
            elif not isinstance(value, torch.Size | int | float | torch.SymInt | torch.SymFloat):
                raise NotLoweredError("an operand is neither a tensor nor a number")
            self._operands[node] = value
        return self._operands[node]

    def _read(self, node: Node) -> str:
        self.translation.reads[node] = None
        return self._variable_of(node)

    def _fresh_name(self) -> str:
        self._count += 1
        return f"{self._node.name}__{self._count}"

    def _argument(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [self._argument(item) for item in value]
        if isinstance(value, torch.Tensor):
            if id(value) not in self._names:
                raise NotLoweredError("it makes a tensor out of sight")
            return native.Variable(self._names[id(value)][0])
        if not isinstance(value, torch.SymInt | torch.SymFloat | torch.SymBool):
            return value
        if sizes.is_computable(value, self._symbols):
            symbol = lambda each: native.Variable(self._read(self._symbols[each]))  # noqa: E731
            return sizes.compute(value, symbol, self._calculate)
        for node, operand in self._operands.items():
            if operand is value:
                return native.Variable(self._read(node))
        raise NotLoweredError("it computes with a number that only running tells")

    def _calculate(self, function: Callable[..., Any], left: Any, right: Any) -> native.Variable:
        name = self._fresh_name()
        op = f"py.{function.__name__}"
        self.translation.statements.append(native.Statement([name], op, [left, right], {}))
        return native.Variable(name)

    def _owner_of(self, tensor: torch.Tensor) -> Node | None:
        """The first operand whose memory the tensor shares, if there is one."""
        sharing = [
            node
            for node, operand in self._operands.items()
            if isinstance(operand, torch.Tensor) and torch._C._is_alias_of(operand, tensor)
        ]
        return sharing[0] if sharing else None

    def _note_write(self, target: Any) -> None:
        if not isinstance(target, torch.Tensor):
            raise NotLoweredError("it writes to a list")
        owner = self._owner_of(target)
        if owner is not None and self.translation.written not in (None, owner):
            raise NotLoweredError("it writes to several operands")
        self.translation.written = owner or self.translation.written

    def _note_results(self, tensors: list[torch.Tensor]) -> None:
        translation = self.translation
        translation.results = [variable.name for variable in self._argument(tensors)]
        owners = {self._owner_of(tensor) for tensor in tensors}
        storages = {tensor.untyped_storage()._cdata for tensor in tensors}
        if len(owners) > 1 or (owners == {None} and len(storages) < len(tensors)):
            raise NotLoweredError("its results share memory in several ways")
        translation.viewed = owners.pop() if owners else None
        if translation.written and any(
            each is not self._operands[translation.written] for each in tensors
        ):
            raise NotLoweredError("it writes to one tensor and gives another")

    def _try_out(self) -> None:
        """Traces the statements alone, as a lowering can turn down a form of its operator."""
        translation = self.translation
        records = any(each.requires_grad for each in self._examples())
        parameters = {
            self._variable_of(node): _describe(node, records) for node in translation.reads
        }
        body = list(translation.statements)
        if translation.written is not None:
            # An argument that requires a gradient is a leaf, and so cannot be written to.
            target = self._variable_of(translation.written)
            given = self._fresh_name()
            parameters[given] = parameters.pop(target)
            body.insert(0, native.Statement([target], "aten.clone", [native.Variable(given)], {}))
        if obstacle := native.obstacle(
            [*parameters], body, translation.results, [*parameters.values()]
        ):
            raise NotLoweredError(obstacle.partition("needs the eager fallback: ")[2] or obstacle)


def _tensors_in(result: Any) -> list[torch.Tensor]:
    items = result if isinstance(result, list | tuple) else [] if result is None else [result]
    if not all(isinstance(item, torch.Tensor) for item in items):
        raise NotLoweredError("its result is no tensor")
    return list(items)


def _describe(node: Node, records: bool) -> Any:
    value = example_of(node)
    if not isinstance(value, torch.Tensor):
        hint = sizes.typical(value)
        return hint if hint is not None else 2.0 if isinstance(value, torch.SymFloat) else 2
    shape, strides = (
        [sizes.typical(each) for each in row] for row in (value.shape, value.stride())
    )
    return (
        value.dtype,
        shape,
        strides,
        value.is_conj(),
        value.is_neg(),
        records and value.requires_grad,
    )


def can_follow(node: Node) -> bool:
    """Whether running the node on fake tensors has no effect but on those."""
    if node.target is operator.setitem or node.op == "call_method":
        return isinstance(node.args[0], Node) and isinstance(example_of(node.args[0]), torch.Tensor)
    value = example_of(node)
    items = value if isinstance(value, list | tuple) else [value]
    if (
        node.op != "call_function"
        or not items
        or not all(isinstance(each, torch.Tensor) for each in items)
    ):
        return False
    module = getattr(node.target, "__module__", None) or ""
    return module in _PYTORCH_MODULES or module.startswith("torch._ops.aten")
