"""reshape, view_as_complex, mul on float32 with freezing: RuntimeError: Tensor must have a last dimension of size 2 (in _subclasses/meta_utils.py:meta_tensor)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch
import torch._inductor.config

torch.set_num_threads(1)
if hasattr(torch._inductor.config, "freezing"):
    torch._inductor.config.freezing = True


class Model(torch.nn.Module):
    def __init__(self, table):
        super().__init__()
        self.table = table

    def fn(self, z):
        t = torch.reshape(self.table, [1, 3, 2])
        t2 = torch.view_as_complex(t)
        return t2 * z


def run(wrap):
    table2 = torch.tensor([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], dtype=torch.float32)
    z = torch.tensor([1.0, 2.0, 3.0], dtype=torch.float32)
    model = Model(table2)
    torch.set_grad_enabled(True)
    fn = wrap(model.fn)
    torch.set_grad_enabled(False)
    out = fn(z)


run(lambda method: method)  # Eager is fine.
run(lambda method: torch.compile(method))
