"""Times the embedded compiler beside eager PyTorch, Inductor and a plain copy.

    ./dev build compiler-bench && ./dev exec python bench/compiler/run.py

A time is the least of several runs, in milliseconds: CPU time on one thread, and wall time on
more. The copy moves the bytes that a workload has to read and write, so it shows memory's limit.
"""

import argparse
import ctypes
import fnmatch
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import torch
import torch._inductor.cpu_vec_isa
from torch import Tensor

sys.path.append(str(Path(__file__).parents[2] / "bundle/workloads"))

import embedded
from workloads import WORKLOADS, Workload, chain

RUNS = 15


def keep_freed_memory() -> None:
    """Otherwise glibc unmaps every large tensor, and page faults are most of what is timed."""
    trim_threshold, mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 2**31 - 1)
    libc.mallopt(mmap_max, 0)


def least_ms(action: Callable[[], object]) -> float:
    clock = time.thread_time if torch.get_num_threads() == 1 else time.perf_counter
    times = []
    for _ in range(RUNS):
        start = clock()
        action()
        times.append(clock() - start)
    return min(times) * 1e3


class Trial:
    """A workload with its data."""

    def __init__(self, workload: Workload) -> None:
        torch.manual_seed(0)
        self.workload = workload
        self.inputs = [
            torch.randn(sizes, dtype=dtype, requires_grad=workload.backward)
            for dtype, sizes in workload.inputs
        ]
        self.cotangent = torch.randn_like(workload.function(*self.inputs))

    def step(self, function: Callable[..., Tensor], inputs: list[Tensor]) -> list[Tensor]:
        output = function(*inputs)
        if not self.workload.backward:
            return [output]
        return [output, *torch.autograd.grad(output, inputs, self.cotangent.to(output.dtype))]

    def check(self, results: list[Tensor]) -> None:
        """Requires an error, against double precision, of the same order as eager's."""
        function = self.workload.function
        wide = [each.to(torch.promote_types(each.dtype, torch.float64)) for each in self.inputs]
        expected = zip(self.step(function, self.inputs), self.step(function, wide), strict=True)
        for ours, (eager, exact) in zip(results, expected, strict=True):
            allowed = 4 * (eager - exact).norm() + 1e-6 * exact.norm()
            if not (ours - exact).norm() <= allowed:
                raise SystemExit(f"{self.workload.name}: wrong result from the embedded compiler")

    def ours(self, switches: list[str]) -> embedded.Outcome:
        outcome = embedded.run(self.workload, self.inputs, self.cotangent, switches)
        self.check(outcome.results)
        return outcome

    def eager_ms(self) -> float:
        return least_ms(lambda: self.step(self.workload.function, self.inputs))

    def inductor_ms(self) -> float:
        torch.compiler.reset()
        compiled = torch.compile(self.workload.function)
        return least_ms(lambda: self.step(compiled, self.inputs))

    def copy_ms(self) -> float:
        read, written = sum(each.nbytes for each in self.inputs), self.cotangent.nbytes
        moved = 3 * read + 2 * written if self.workload.backward else read + written
        source, target = torch.ones(moved // 8), torch.ones(moved // 8)
        return least_ms(lambda: target.copy_(source))


def print_row(name: str, cells: list[str] | list[float]) -> None:
    texts = [cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells]
    print(f"{name:24}" + "".join(f"{text:>10}" for text in texts), flush=True)


def time_workloads(pattern: str, with_inductor: bool, switches: list[str]) -> None:
    peers = {"eager": Trial.eager_ms}
    if with_inductor:
        vectors = torch._inductor.cpu_vec_isa.pick_vec_isa()
        if not vectors:
            raise SystemExit("Inductor has no vector code here; run this through ./dev exec")
        print(f"Inductor uses {vectors}")
        peers["inductor"] = Trial.inductor_ms
    print_row("workload", ["ours", *peers, "copy", "speed-up", "compile"])
    gains: dict[str, list[float]] = {}
    for workload in WORKLOADS:
        if not fnmatch.fnmatch(workload.name, pattern):
            continue
        trial = Trial(workload)
        ours = trial.ours(switches)
        times = [measure(trial) for measure in peers.values()]
        gain = min(times) / ours.run_ms
        gains.setdefault("complex" if workload.is_complex else "real", []).append(gain)
        print_row(workload.name, [ours.run_ms, *times, trial.copy_ms(), gain, ours.compile_ms])
    for kind, values in gains.items():
        print(f"{kind}: {statistics.geometric_mean(values):.2f} times as fast, by geometric mean")


def time_long_programs(switches: list[str]) -> None:
    print_row("operators", ["compile", "each"])
    for operators in (100, 300, 1000):
        compile_ms = Trial(chain(operators)).ours(switches).compile_ms
        print_row(str(operators), [compile_ms, compile_ms / operators])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--filter", default="*", metavar="GLOB", help="pick workloads by name")
    parser.add_argument("--no-inductor", action="store_true", help="it takes a minute to compile")
    parser.add_argument("--scaling", action="store_true", help="time compiling long programs")
    parser.add_argument(
        "--option",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a switch of the embedded compiler, or emit=STAGE",
    )
    options = parser.parse_args()

    warnings.simplefilter("ignore")
    keep_freed_memory()
    torch.set_num_threads(options.threads)
    switches = [f"threads={options.threads}", *options.option]
    if options.scaling:
        time_long_programs(switches)
    else:
        time_workloads(options.filter, not options.no_inductor, switches)


if __name__ == "__main__":
    main()
