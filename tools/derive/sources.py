"""Where calls come from: PyTorch's tables of operators, modules, optimizers and patterns."""

import contextlib
import functools
import gc
import importlib
import inspect
import itertools
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from unittest import mock

import torch
from torch._inductor import pattern_matcher
from torch._inductor.fx_passes import post_grad
from torch._inductor.fx_passes.fuse_attention import _get_sfdp_patterns
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_modules import module_db
from torch.testing._internal.common_optimizers import optim_db

from derive.expressions import Instance
from derive.schemas import Unusable

Calls = Iterator[Callable[[], Any]]

# Some entries have tens of thousands.
_MAX_SAMPLES = 1500
_DRAWS_OF_AN_EXPRESSION = 200


@dataclass
class Entry:
    # As its table has it, and as `--ops` takes it.
    title: str
    name: str
    # The group of what it is as a composition. Without one, only its parts are kept.
    group: str
    dtypes: set[torch.dtype]
    calls: Callable[[torch.dtype], Calls]


def _operator_calls(info: Any, dtype: torch.dtype) -> Calls:
    # The entry of `contiguous` never gets to ATen, and that of `rand_like` calls `randn_like`.
    op = getattr(torch.ops.aten, info.name) if info.name in ("contiguous", "rand_like") else info.op

    def call(sample: Any) -> Any:
        if getattr(sample.input, "layout", torch.strided) != torch.strided:
            raise Unusable("programs have no sparse tensors")
        result = op(sample.input, *sample.args, **sample.kwargs)
        return result.fill_(1) if "empty" in info.name.split("_") else result

    for sample in itertools.islice(info.sample_inputs("cpu", dtype, set_seed=False), _MAX_SAMPLES):
        yield functools.partial(call, sample)


def operators() -> Iterator[Entry]:
    for info in op_db:
        name = re.sub(r"^(nn\.functional\.|torch\.(ops\.aten\.)?)|\.default$", "", info.name)
        dtypes = set(info.supported_dtypes("cpu"))
        yield Entry(
            info.full_name, name, "Composed", dtypes, functools.partial(_operator_calls, info)
        )


def _module_calls(info: Any, with_state: bool, dtype: torch.dtype) -> Calls:
    for training in (True, False):
        samples = info.module_inputs_func(
            info, "cpu", dtype, requires_grad=False, training=training
        )
        for sample in itertools.islice(samples, _MAX_SAMPLES):
            made, given = sample.constructor_input, sample.forward_input
            module = info.module_cls(*made.args, **made.kwargs).to(dtype).train(training)
            if given is not None and bool(module.state_dict()) == with_state:
                yield functools.partial(module, *given.args, **given.kwargs)


def layers() -> Iterator[Entry]:
    # Its fused kernels are for eager alone: a compiler is given what they are made of.
    torch.backends.mha.set_fastpath_enabled(False)
    for info in module_db:
        if "Lazy" not in info.name:
            # Without state, a module is only the functions that it calls.
            for group in ("Layer", ""):
                calls = functools.partial(_module_calls, info, bool(group))
                yield Entry(info.name, info.name, group, set(info.dtypes), calls)


def _optimizer_calls(info: Any, dtype: torch.dtype) -> Calls:
    def step(optimizer: Any, parameters: list[torch.Tensor]) -> list[torch.Tensor]:
        # Only when it is compiled does it keep its count of steps in a tensor.
        with mock.patch.object(torch.compiler, "is_compiling", lambda: True):
            optimizer.step()
        return parameters

    ways = [{"foreach": False}, {"foreach": True}] if "foreach" in info.supported_impls else [{}]
    for given, way in itertools.product(info.optim_inputs_func(device="cpu"), ways):
        parameters = [torch.randn(sizes, dtype=dtype) for sizes in ((3, 4), (5, 3))]
        for parameter in parameters:
            parameter.grad = torch.randn_like(parameter)
        optimizer = info.optim_cls(parameters, **given.kwargs | way)
        # The first step makes the state, which is an input of every later one.
        optimizer.step()
        yield functools.partial(step, optimizer, parameters)


def optimizers() -> Iterator[Entry]:
    for info in optim_db:
        if not (info.step_requires_closure or info.only_supports_sparse_grads):
            name = f"optim.{info.optim_cls.__name__}"
            dtypes = {torch.float64, *([torch.complex128] if info.supports_complex else [])}
            yield Entry(name, name, "Optimizer", dtypes, functools.partial(_optimizer_calls, info))


def _pattern_calls(forms: list[dict[str, Any]], dtype: torch.dtype) -> Calls:
    def like(example: torch.Tensor) -> torch.Tensor | float:
        # The table traces a number as a tensor without axes, and then matches only a number.
        if example.dim() == 0:
            return 2.0
        values = torch.randn([size if size <= 16 else 8 for size in example.shape], dtype=dtype)
        return values if example.is_floating_point() else (values > -1).to(example.dtype)

    for form in forms:
        inputs = map(like, form["example_inputs"])
        yield functools.partial(form["search_fn"], *inputs, **form["scalar_workaround"])


def _instances(expressions: list[Any], dtype: torch.dtype) -> Calls:
    draws = random.Random(0)
    for expression in expressions * _DRAWS_OF_AN_EXPRESSION:
        instance = Instance(expression, draws, dtype)
        # Eager refuses most, and so does an expression for operators that are not ATen's.
        with contextlib.suppress(Exception):
            instance()
            yield instance


def rewrites() -> Iterator[Entry]:
    """The pattern matcher's other entries, but for those that are about one call."""
    post_grad.lazy_init()
    importlib.import_module("torch._inductor.fx_passes.joint_graph")
    found: dict[str, dict[str, Any]] = {}
    for entry in gc.get_objects():
        if issubclass(type(entry), pattern_matcher.PatternEntry) and hasattr(entry, "handler"):
            handler = inspect.unwrap(entry.handler)
            text = repr(entry.pattern)
            # These are for other libraries' operators, or are off by default.
            is_plain = not re.search("mkldnn|quantization|split_cat", handler.__module__)
            if is_plain and len(re.findall(r"Call\w+|TorchSplit|Repeated", text)) > 1:
                name = f"pattern.{handler.__name__.strip('_')}"
                found.setdefault(name, {})[text] = entry.pattern
    for name, by_text in sorted(found.items()):
        expressions = [expression for _, expression in sorted(by_text.items())]
        calls = functools.partial(_instances, expressions)
        yield Entry(name, name, "Pattern", {torch.float64, torch.complex128, torch.int32}, calls)


def patterns() -> Iterator[Entry]:
    forms: dict[str, list[dict[str, Any]]] = {}
    for key, form in _get_sfdp_patterns(torch.device("cpu")):
        forms.setdefault(re.sub(r"^_|(?<=\d)_.*", "", key), []).append(form)
    for name, alike in forms.items():
        yield Entry(
            name, name, "Pattern", {torch.float32}, functools.partial(_pattern_calls, alike)
        )
