"""What reducing costs: a script's CPU time, and the attempts that modules of growing size take."""

import tempfile
from pathlib import Path

from product import PROGRAM, ROOT, python_of, summary_of

# The fault needs two operators, a third of the way in. Each block has five.
MODULE = """
import torch

class Deep(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.ModuleList(torch.nn.Linear(8, 8) for _ in range({blocks}))

    def forward(self, x):
        for index, layer in enumerate(self.layers):
            y = layer(x)
            if index == {blocks} // 3:
                x = x + torch.fft.ifft(y).imag * 0.5
            else:
                x = x + y.tanh().sin() * 0.5
        return x

torch.compile(Deep())(torch.randn(2, 8))
"""

script = ROOT / "tests/cli/known_bugs/buried_literal.py"
summary = summary_of("reduce", script, "--backend", "inductor", "--python", python_of("2.12.1"))
print(f"{script.name}: {summary['findings'][0]['ops']} operator in {summary['cpu_seconds']} CPU-s")

for size in (20, 100, 500, 2500):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "module.py").write_text(MODULE.format(blocks=size // 5))
        check = f"'{PROGRAM}' check case.json --option plant=fft_direction"
        test = f"echo >>'{folder}/attempts'; {check}; test $? = 1"
        summary = summary_of("reduce", "module.py", "--test", test, folder=folder)
        attempts = Path(folder, "attempts").stat().st_size
    print(
        f"{size} operators: {summary['findings'][0]['ops']} after {attempts} attempts", flush=True
    )
