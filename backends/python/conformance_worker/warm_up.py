"""Does once, in a warm server, what the first compile in a process does. It changes no setting."""

import torch
import torch._dynamo
from torch._dynamo.utils import counters

from conformance_worker import exported, triton_sim, vector_isa
from conformance_worker.toolchain.kernels import toolchain


def load_compiler(name: str) -> None:
    if name == "inductor":
        toolchain()
        vector_isa.picked_isa()
    elif name == triton_sim.NAME and not triton_sim.lack():
        triton_sim.install()
        name = "inductor"
    else:
        if name in exported.NAMES:
            torch.export.export(torch.nn.ReLU(), (torch.ones(2),)).run_decompositions().module()
        # A vendor's own code may start threads, which no fork would have.
        name = "aot_eager"
    # Inductor leaves this to a library, so neither toolchain runs.
    matrix = torch.ones(3, 3, requires_grad=True)
    torch.compile(lambda x: x @ x.detach(), backend=name)(matrix).backward(matrix.detach())
    torch._dynamo.reset()
    counters.clear()
