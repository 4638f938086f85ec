"""Plants a fault in each kind of program, and shows how short `fuzz` makes its finding.

This file is the back ends too: `dynamo:kinds:NAME` is 5% off on every graph of that kind.
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from product import summary_of

Test = Callable[[Any, list[Any]], bool]


def _calling(*words: str) -> Test:
    return lambda graph, _: any(word in graph.code for word in words)


def _is_large(_: Any, inputs: list[Any]) -> bool:
    return any(torch.is_tensor(each) and each.numel() > 20000 for each in inputs)


# The profile that dwells on each kind, and how its graphs are known.
KINDS: dict[str, tuple[str, Test]] = {
    "operator": ("opinfo", _calling("linalg", "special")),
    "layer": ("layers", _calling("batch_norm", "instance_norm")),
    "optimizer": ("optimizers", _calling("addcdiv_")),
    "pattern": ("layers", _calling("softmax")),
    "cond": ("higher_order", _calling("higher_order.cond")),
    "while_loop": ("higher_order", _calling("while_loop")),
    "scan": ("higher_order", _calling("higher_order.scan")),
    "associative_scan": ("higher_order", _calling("associative_scan")),
    "map": ("higher_order", _calling("map_impl")),
    "checkpoint": ("higher_order", _calling("tag_activation_checkpoint")),
    "flex_attention": ("flex_attention", _calling("flex_attention")),
    "autograd_function": ("extensions", _calling("autograd_function_apply")),
    "custom_op": ("extensions", _calling("ops.conformance")),
    "vmap": ("transforms", _calling("_vmap_increment_nesting")),
    "grad": ("transforms", _calling("_grad_increment_nesting")),
    "autocast": ("surroundings", lambda *_: bool(torch.is_autocast_enabled("cpu"))),
    "scale": ("scale", _is_large),
    "switch": ("switches", lambda *_: torch._functorch.config.activation_memory_budget < 1),
}


def __getattr__(kind: str) -> Any:
    if kind not in KINDS:
        raise AttributeError(kind)

    def spoil(result: Any) -> Any:
        is_inexact = torch.is_tensor(result) and (result.is_floating_point() or result.is_complex())
        return result * 1.05 if is_inexact else result

    def backend(graph: Any, inputs: list[Any]) -> Any:
        is_faulty = KINDS[kind][1](graph, inputs)
        return (lambda *given: [*map(spoil, graph(*given))]) if is_faulty else graph.forward

    return backend


def hunt(kind: str) -> str:
    # Seed 1 begins with two million elements, where one wrong result takes a minute to judge.
    limits = "--seed 2 --time 2m" if kind == "scale" else "--seed 1 --time 1m"
    flags = f"--backend dynamo:kinds:{kind} --profile {KINDS[kind][0]} --jobs 1 {limits}"
    summary = summary_of("fuzz", *flags.split())
    counts = [finding["ops"] for finding in summary["findings"] if finding["reduced"]]
    return f"{kind}: {summary['cases']} cases, findings of {sorted(counts)} operators"


if __name__ == "__main__":
    os.environ["PYTHONPATH"] = str(Path(__file__).parent)
    with ThreadPoolExecutor(2) as pool:
        for line in pool.map(hunt, sys.argv[1:] or KINDS):
            print(line, flush=True)
