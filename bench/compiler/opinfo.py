"""PyTorch's own OpInfo samples through `torch.compile(backend="conformance")`, with gradients.

    ./dev exec "$(./dev target opinfo | tail -n 1)" bench/compiler/opinfo.py

A sample counts if eager gives the same results twice, and Dynamo alone gives them too.
"""

import argparse
import collections
import fnmatch
import functools
import random
import sys
import warnings
from collections.abc import Callable
from typing import Any

import conformance_compiler
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only

# By the dtype of a sample, for those of its results that are not integers.
TOLERANCES = {
    "float64": 1e-7,
    "complex128": 1e-7,
    "float32": 1e-3,
    "complex64": 1e-3,
    "int64": 1e-5,
}


def copied(tensor: torch.Tensor) -> torch.Tensor:
    """A leaf with the same strides, where a copy can have them."""
    return tensor.detach().clone().requires_grad_(tensor.requires_grad)


def observe(function: Callable[..., Any], sample: Any) -> list[torch.Tensor | None]:
    """The results, the inputs afterwards, and the gradients."""
    given = ((sample.input, *sample.args), sample.kwargs)
    arguments, keywords = tree_map_only(torch.Tensor, copied, given)
    inputs = [each for each in tree_leaves((arguments, keywords)) if torch.is_tensor(each)]
    torch.manual_seed(0)
    results = [
        each for each in tree_leaves(function(*arguments, **keywords)) if torch.is_tensor(each)
    ]
    tracked = [each for each in results if each.requires_grad]
    leaves = [each for each in inputs if each.requires_grad]
    if not tracked or not leaves:
        return [*results, *inputs]
    cotangents = [torch.randn(each.shape, dtype=each.dtype, device=each.device) for each in tracked]
    return [*results, *inputs, *torch.autograd.grad(tracked, leaves, cotangents, allow_unused=True)]


def difference(run: Callable[[], Any], expected: Any, tolerance: float) -> str | None:
    try:
        for actual, wanted in zip(run(), expected, strict=True):
            rounds = wanted is not None and (wanted.is_floating_point() or wanted.is_complex())
            bound = tolerance if rounds else 0
            torch.testing.assert_close(actual, wanted, rtol=bound, atol=bound, equal_nan=True)
    except Exception as error:
        return " ".join(str(error).split())[:300]
    return None


def verdict(info: Any, sample: Any, tolerance: float) -> str:
    def call(*arguments: Any, **keywords: Any) -> Any:
        return operator(*arguments, **keywords)

    def through(backend: Any) -> Any:
        torch.compiler.reset()
        return observe(torch.compile(call, backend=backend), sample)

    operator = info.op
    try:
        expected = observe(call, sample)
    except Exception:
        return "eager raises"
    reasons: dict[str, str] = {}
    graphs = []

    def ours(module: Any, inputs: list[Any]) -> Any:
        graphs.append(module)
        return conformance_compiler.backend(module, inputs, reasons=reasons)

    problem = difference(functools.partial(through, ours), expected, tolerance)
    if problem is None:
        return (
            "right, with no operator in eager"
            if graphs and not reasons
            else "right, with eager's help"
        )
    controls = (functools.partial(observe, call, sample), functools.partial(through, "eager"))
    if "empty" in info.name or any(
        difference(control, expected, tolerance) for control in controls
    ):
        return "not repeatable, or Dynamo's fault"
    print(f"{info.name} {info.variant_test_name} {sample.summary()}: {problem}", flush=True)
    return "wrong"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--filter", default="*", metavar="GLOB", help="pick operators by name")
    parser.add_argument("--samples", type=int, default=2, help="for each operator and dtype")
    parser.add_argument("--dtypes", default=",".join(TOLERANCES))
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    draws = random.Random(0)
    counts: collections.Counter[str] = collections.Counter()
    for info in op_db:
        for name in options.dtypes.split(",") if fnmatch.fnmatch(info.name, options.filter) else ():
            dtype = getattr(torch, name)
            if dtype not in info.supported_dtypes(options.device):
                continue
            tracks = info.supports_autograd and dtype in info.supported_backward_dtypes(
                options.device
            )
            samples = list(info.sample_inputs(options.device, dtype, requires_grad=tracks))
            for sample in draws.sample(samples, min(options.samples, len(samples))):
                if info.name == "topk" and dtype == torch.int64:
                    # PyTorch does not say which of equal values it takes.
                    order = torch.randperm(sample.input.numel(), device=options.device)
                    sample.input = order.view_as(sample.input)
                counts[verdict(info, sample, TOLERANCES[name])] += 1
    for outcome, count in counts.most_common():
        print(f"{count:6} {outcome}")
    return int(counts["wrong"] > 0)


if __name__ == "__main__":
    # cuDNN would keep only 10 bits of a float32.
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        sys.exit(main())
