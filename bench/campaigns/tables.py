"""The share of Inductor's patterns, lowerings and decompositions that campaigns fire.

It reads what `fuzz --coverage` wrote, and without such files runs campaigns. An entry has fired
if its function has run, and entries that share a function count once. The rest are listed.
"""

import argparse
import gc
import inspect
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from product import summary_of
from torch._inductor import decomposition, lowering, pattern_matcher
from torch._inductor.fx_passes import joint_graph, post_grad, pre_grad

TARGET = 0.8
# What no dense program on one CPU calls.
ELSEWHERE = re.compile(
    r"cuda|cudnn|miopen|triton|xpu|mps|c10d|collective|dtensor|symm_mem|fsdp|stream|event|device_put"
    r"|quant|qconv|qlinear|woq|int[48]|fp8|_scaled_(grouped_)?mm|sparse|nested|jagged|fbgemm|pad_mm"
    r"|b2b|inline_asm|_(flash|efficient)_attention(?!_for_cpu)|_thnn_fused"
    r"|unfuse_bias|prepare_softmax_replacement|addcdiv_to_fma|fix_iota_device"
)
CAMPAIGNS = (
    "--time 40m",
    "--time 15m --profile opinfo --exclude-dtypes @complex",
    "--time 10m --profile layers --ops @pattern",
)
# These have the passes on that are off by default.
WITH_OPTIONAL_PASSES = ("--time 6m --profile inference", "--time 4m --profile fusion")
ROOT = Path(torch.__file__).parents[1]

Entry = tuple[str, Any]


def innermost(function: Any) -> Any:
    function = inspect.unwrap(function)
    return innermost(function.func) if hasattr(function, "func") else function


def patterns() -> Iterator[Entry]:
    pre_grad.lazy_init()
    joint_graph.lazy_init(torch.device("cpu"))
    post_grad.lazy_init()
    for entry in gc.get_objects():
        if issubclass(type(entry), pattern_matcher.PatternEntry):
            closure = inspect.getclosurevars(innermost(entry.extra_check)).nonlocals
            function = innermost(getattr(entry, "handler", None) or closure["replace_fn"])
            yield f"{function.__module__.rpartition('.')[2]}.{function.__qualname__}", function


def lowerings() -> Iterator[Entry]:
    for operator, function in lowering.lowerings.items():
        # One that is decomposed never gets here, and a fallback lowers nothing.
        is_own = not getattr(function, "_is_fallback_handler", False)
        if is_own and operator not in decomposition.decompositions:
            yield str(operator), function


def decompositions() -> Iterator[Entry]:
    for operator, function in decomposition.select_decomp_table().items():
        # Functionalization has replaced a write by then.
        if not getattr(getattr(operator, "_schema", None), "is_mutable", False):
            yield str(operator), function


def has_run(code: Any, reached: set[str]) -> bool:
    file = Path(code.co_filename).relative_to(ROOT)
    lines = {line for _, _, line in code.co_lines()} - {code.co_firstlineno}
    return any(f"{file}:{line}" in reached for line in lines)


def report(title: str, entries: Iterator[Entry], reached: set[str]) -> tuple[int, int]:
    names: dict[Any, list[str]] = {}
    for name, function in entries:
        code = getattr(innermost(function), "__code__", None)
        if code and re.search(r"torch/_(decomp|inductor|prims|refs)", code.co_filename):
            names.setdefault(code, []).append(name)
    fired = {code for code in names if has_run(code, reached)}
    missed = [min(all_of) for code, all_of in names.items() if code not in fired]
    possible = sorted(name for name in missed if not ELSEWHERE.search(name))
    total = len(fired) + len(possible)
    print(f"{title}: {len(fired)} of {total}, {len(fired) / total:.0%}")
    print(f"  Not fired: {', '.join(possible)}")
    print(f"  Not for a CPU: {', '.join(sorted(set(missed) - set(possible)))}")
    return len(fired), total


def optional_passes() -> list[str]:
    sys.path.append(str(Path(__file__).parents[2] / "backends/python"))
    from conformance_worker import tunables

    switches = tunables.of_layers(["inductor"]).items()
    return [
        f"--option={name}={it[0]}"
        for name, it in switches
        if re.search("_fusion_options|conv_bn", name)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = list(options.files)
        for campaign in () if files else (*CAMPAIGNS, *WITH_OPTIONAL_PASSES):
            files.append(Path(folder, f"{len(files)}.txt"))
            flags = f"--backend inductor --jobs 1 --seed 1 {campaign}".split()
            flags += optional_passes() if campaign in WITH_OPTIONAL_PASSES else []
            summary_of("fuzz", *flags, "--coverage", files[-1])
        reached = {line for file in files for line in file.read_text().splitlines()}
    counts = [
        report(table.__name__, table(), reached) for table in (patterns, lowerings, decompositions)
    ]
    fired, total = map(sum, zip(*counts, strict=True))
    print(f"In all: {fired} of {total}, {fired / total:.0%}; the target is {TARGET:.0%}")
    raise SystemExit(fired < TARGET * total)


if __name__ == "__main__":
    main()
