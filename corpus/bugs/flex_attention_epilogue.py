"""any operator on float32 with flex_attention: NotImplementedError: Unsupported for `epilogue_nodes` in CppFlexAttentionTemplate. (in codegen/cpp_flex_attention_template.py:render)

Seen with PyTorch 2.14.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


import torch.nn.attention.flex_attention


def fn(x, y, a, table):
    def score_mod0(t1, t2, t3, t4, t5):
        return t1

    t = torch.nn.attention.flex_attention.flex_attention(table, x, y, score_mod=score_mod0)
    (t6,) = torch._foreach_addcmul([t], [table], [a])
    return t6


def run(fn):
    table = torch.ones((1, 1, 1, 1), dtype=torch.float32)
    x = torch.ones((1, 1, 1, 1), dtype=torch.float32)
    y = torch.ones((1, 1, 1, 1), dtype=torch.float32)
    a = torch.ones((1,), dtype=torch.float32)
    out = fn(x, y, a, table)


run(fn)  # Eager is fine.
run(torch.compile(fn))
