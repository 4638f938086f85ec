"""`peers.py SCALE` prints each workload's milliseconds on a GPU, in eager and on Inductor.

Where Inductor fails, its time is infinite.
"""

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
    inputs = [
        torch.randn(sizes, dtype=dtype, device="cuda", requires_grad=workload.backward)
        for dtype, sizes in workload.scaled(scale).inputs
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
print(f"PyTorch: {torch.__version__}", file=sys.stderr)
warnings.simplefilter("ignore")
for each in WORKLOADS:
    torch.compiler.reset()
    eager = least_ms(each, each.function, float(sys.argv[1]))
    try:
        inductor = least_ms(each, torch.compile(each.function), float(sys.argv[1]))
    except torch._dynamo.exc.TorchDynamoException as error:
        print(f"Inductor fails on {each.name}: {str(error).splitlines()[0]}", file=sys.stderr)
        inductor = math.inf
    print(each.name, eager, inductor, flush=True)
