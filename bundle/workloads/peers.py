"""`peers.py SCALE` prints each workload's milliseconds on a GPU, in eager and on Inductor."""

import math
import sys
import time
import warnings
from collections.abc import Callable

try:
    import torch
except ImportError:
    sys.exit(f"{sys.executable} has no PyTorch to compare with; set PYTHON to one that has")
from workloads import WORKLOADS, Workload


def least_ms(workload: Workload, function: Callable[..., torch.Tensor], scale: float) -> float:
    first_axis = workload.inputs[0][1][0]
    inputs = [
        torch.randn(
            (math.ceil(first * scale) if first == first_axis else first, *rest),
            dtype=dtype,
            device="cuda",
            requires_grad=workload.backward,
        )
        for dtype, (first, *rest) in workload.inputs
    ]
    cotangent = torch.randn_like(workload.function(*inputs))
    times = []
    for _ in range(6):
        torch.cuda.synchronize()
        began = time.perf_counter()
        for _ in range(10):
            output = function(*inputs)
            if workload.backward:
                torch.autograd.grad(output, inputs, cotangent)
        torch.cuda.synchronize()
        times.append((time.perf_counter() - began) * 100)
    return min(times)


if not torch.cuda.is_available():
    sys.exit(f"the PyTorch of {sys.executable} has no GPU to compare on")
warnings.simplefilter("ignore")
for each in WORKLOADS:
    torch.compiler.reset()
    functions = (each.function, torch.compile(each.function))
    print(each.name, *(least_ms(each, f, float(sys.argv[1])) for f in functions), flush=True)
