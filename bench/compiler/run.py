"""Times the embedded compiler beside eager PyTorch, Inductor and a plain copy, all from Python.

    ./dev exec python bench/compiler/run.py

A time is the least of several runs, in milliseconds: CPU time on one thread, and wall time on
more. With --gpu it is that of ten runs back to back, on tensors 16 times as large.
The copy moves the bytes that a workload has to read and write, so it shows memory's limit.
"""

import argparse
import ctypes
import fnmatch
import functools
import gc
import math
import statistics
import sys
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path

import torch
import torch._inductor.cpu_vec_isa
from torch import Tensor

sys.path.append(str(Path(__file__).parents[2] / "bundle/workloads"))

from applications import APPLICATIONS
from workloads import WORKLOADS, Workload, chain, literal_chain

RUNS = 15
# As in a bundle, this makes the large tensors several times any GPU's L2 cache.
GPU_SCALE = 16

Function = Callable[..., Tensor]
Options = dict[str, str]
GROUPS = {
    "complex": [each for each in WORKLOADS if each.is_complex],
    "real": [each for each in WORKLOADS if not each.is_complex],
    "applications": APPLICATIONS,
}


def keep_freed_memory() -> None:
    """Otherwise glibc unmaps every large tensor, and page faults are most of what is timed."""
    trim_threshold, mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 2**31 - 1)
    libc.mallopt(mmap_max, 0)


def least_ms(action: Callable[[], object], runs: int = RUNS) -> float:
    clock = time.thread_time if torch.get_num_threads() == 1 else time.perf_counter
    times = []
    for _ in range(runs):
        start = clock()
        action()
        times.append(clock() - start)
    return min(times) * 1e3


def gpu_ms(action: Callable[[], object]) -> float:
    def ten_runs() -> None:
        for _ in range(10):
            action()
        torch.cuda.synchronize()

    return min(timeit.repeat(ten_runs, number=1, repeat=6)) * 100


class Trial:
    """A workload with its data."""

    def __init__(self, workload: Workload, device: str = "cpu") -> None:
        torch.manual_seed(0)
        self.workload = workload
        self.timer = least_ms if device == "cpu" else gpu_ms
        self.inputs = [
            torch.randn(sizes, dtype=dtype, device=device, requires_grad=workload.backward)
            for dtype, sizes in workload.inputs
        ]
        self.cotangent = torch.randn_like(workload.function(*self.inputs))

    def step(self, function: Function, inputs: list[Tensor]) -> list[Tensor]:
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

    def compiled(self, backend: str, options: Options | None = None) -> tuple[Function, float]:
        """Also gives the milliseconds of the first call, less those of the second."""
        torch.compiler.reset()
        gc.collect()
        function = torch.compile(self.workload.function, backend=backend, options=options or None)
        first, second = (least_ms(lambda: self.step(function, self.inputs), 1) for _ in range(2))
        return function, first - second

    def ours(self, options: Options) -> tuple[float, float]:
        """The milliseconds to run, and those to compile that Dynamo does not take by itself."""
        # The first trace of a function may import modules.
        tracing_ms = min(self.compiled("eager")[1] for _ in range(2))
        function, compile_ms = self.compiled("conformance", options)
        self.check(self.step(function, self.inputs))
        return self.run_ms(function), compile_ms - tracing_ms

    def run_ms(self, function: Function) -> float:
        return self.timer(lambda: self.step(function, self.inputs))

    def eager_ms(self) -> float:
        return self.run_ms(self.workload.function)

    def inductor_ms(self) -> float:
        try:
            return self.run_ms(self.compiled("inductor")[0])
        except torch._dynamo.exc.TorchDynamoException:
            return math.inf

    def copy_ms(self) -> float:
        """With plain stores, and with the compiler's, which bypass the cache where that pays."""
        read, written = sum(each.nbytes for each in self.inputs), self.cotangent.nbytes
        moved = 3 * read + 2 * written if self.workload.backward else read + written
        source = torch.ones(moved // 8, device=self.cotangent.device)
        torch.compiler.reset()
        copies = (torch.clone, torch.compile(lambda x: x.clone(), backend="conformance"))
        return min(self.timer(functools.partial(copy, source)) for copy in copies)


def print_row(name: str, cells: list[str] | list[float]) -> None:
    texts = [cell if isinstance(cell, str) else f"{cell:.3f}" for cell in cells]
    print(f"{name:28}" + "".join(f"{text:>10}" for text in texts), flush=True)


def time_workloads(pattern: str, with_inductor: bool, on_gpu: bool, options: Options) -> None:
    peers = {"eager": Trial.eager_ms}
    if with_inductor:
        peers["inductor"] = Trial.inductor_ms
    if with_inductor and not on_gpu:
        vectors = torch._inductor.cpu_vec_isa.pick_vec_isa()
        if not vectors:
            raise SystemExit("Inductor has no vector code here; run this through ./dev exec")
        print(f"Inductor uses {vectors}")
    print_row("workload", ["ours", *peers, "copy", "speed-up", "compile"])
    for group, workloads in GROUPS.items():
        gains = []
        for workload in workloads:
            if not fnmatch.fnmatch(workload.name, pattern):
                continue
            trial = Trial(workload.scaled(GPU_SCALE), "cuda") if on_gpu else Trial(workload)
            run_ms, compile_ms = trial.ours(options)
            times = [measure(trial) for measure in peers.values()]
            gains.append(min(times) / run_ms)
            print_row(workload.name, [run_ms, *times, trial.copy_ms(), gains[-1], compile_ms])
        if gains:
            print(
                f"{group}: {statistics.geometric_mean(gains):.2f} times as fast, by geometric mean"
            )


def time_long_programs(options: Options) -> None:
    print_row("operators", ["compile", "each"])
    for operators in (100, 300, 1000):
        compile_ms = Trial(chain(operators)).ours(options)[1]
        print_row(str(operators), [compile_ms, compile_ms / operators])


def time_a_call(device: str) -> None:
    """On one element the kernels take no time, so all of it is the cost of the call."""
    for backward in (False, True):
        trial = Trial(Workload(literal_chain, [(torch.complex64, (1,))] * 2, backward), device)
        function = trial.compiled("conformance")[0]
        step = functools.partial(trial.step, function, trial.inputs)
        print(
            f"{trial.workload.name}: {least_ms(step, 1000) * 1e3:.0f} microseconds on one element"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--gpu", action="store_true", help="needs a PyTorch with CUDA")
    parser.add_argument("--filter", default="*", metavar="GLOB", help="pick workloads by name")
    parser.add_argument("--no-inductor", action="store_true", help="it takes a minute to compile")
    parser.add_argument("--scaling", action="store_true", help="time compiling long programs")
    parser.add_argument(
        "--option",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="an option of the back end",
    )
    options = parser.parse_args()

    warnings.simplefilter("ignore")
    keep_freed_memory()
    gc.disable()  # A full collection takes longer than most compilations.
    torch.set_num_threads(options.threads)
    switches = dict(option.split("=", 1) for option in options.option)
    # Dynamo's first use takes seconds, which are no workload's.
    time_a_call("cuda" if options.gpu else "cpu")
    if options.scaling:
        time_long_programs(switches)
    else:
        time_workloads(options.filter, not options.no_inductor, options.gpu, switches)


if __name__ == "__main__":
    main()
