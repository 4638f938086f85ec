"""mul_, where on bool, float32 with inputs on one storage on a later call: AssertionError: expected size 1==15, stride 1==1 at dim=0 Error in op: input

Seen with PyTorch 2.14.1.
"""

import os
import uuid

os.environ["TORCH_COMPILE_CACHE_KEY_TAG"] = uuid.uuid4().hex

import torch

torch.set_num_threads(1)


def fn(w, v, mask, x):
    w *= x
    t = torch.where(mask, v, 2.0)


def run(fn):
    mask = torch.ones((3, 5), dtype=torch.bool)
    v_data = torch.tensor(
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
        dtype=torch.float32,
    )
    v = v_data.as_strided((3, 5), (5, 1))
    w = v_data.as_strided((), (), 9)
    w2 = torch.tensor(1.0, dtype=torch.float32)
    v2 = torch.tensor(
        [[1.0, 2.0, 3.0, 4.0, 5.0], [6.0, 7.0, 8.0, 9.0, 1.0], [2.0, 3.0, 4.0, 5.0, 6.0]],
        dtype=torch.float32,
    )
    mask2 = torch.ones((3, 5), dtype=torch.bool)
    x = torch.tensor(1.0, dtype=torch.float32)
    x2 = torch.tensor(1.0, dtype=torch.float32)
    out = fn(w, v, mask, x)
    out2 = fn(w2, v2, mask2, x2)


run(fn)  # Eager is fine.
run(torch.compile(fn))
