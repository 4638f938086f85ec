"""What the compiler's benchmarks run, on a CPU and from a bundle."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor


@dataclass(frozen=True)
class Workload:
    function: Callable[..., Tensor]
    inputs: list[tuple[torch.dtype, tuple[int, ...]]]
    backward: bool = False
    is_complex: bool = True

    @property
    def name(self) -> str:
        return self.function.__name__ + ("+backward" if self.backward else "")

    def scaled(self, scale: float) -> "Workload":
        """The first input's first axis is the batch, in each input that begins with its size."""
        batch = self.inputs[0][1][0]
        inputs = [
            (dtype, (math.ceil(first * scale) if first == batch else first, *rest))
            for dtype, (first, *rest) in self.inputs
        ]
        return replace(self, inputs=inputs)


def rope(x: Tensor, frequencies: Tensor) -> Tensor:
    pairs = torch.view_as_complex(x.reshape((-1, 16, 512, 64, 2)))
    return torch.view_as_real(pairs * frequencies).flatten(-2)


def literal_chain(z: Tensor, w: Tensor) -> Tensor:
    return (z * (2 + 1j) + w * (0.5 - 0.5j)) * z.conj() - w / 2j


def power_spectrum(z: Tensor, response: Tensor) -> Tensor:
    y = z * response
    return torch.real(y * y.conj()).sum(-1)


def phase_screen(z: Tensor, phase: Tensor) -> Tensor:
    return z * torch.exp(1j * phase)


def mod_relu(z: Tensor, bias: Tensor) -> Tensor:
    return torch.relu(z.abs() + bias) * z.sgn()


def mobius(z: Tensor, a: Tensor) -> Tensor:
    return (z - a) / (1 - a.conj() * z)


def bias_gelu(x: Tensor, bias: Tensor) -> Tensor:
    return F.gelu(x + bias) * 0.5 + x


def softmax(x: Tensor, mask: Tensor) -> Tensor:
    return (x * 0.125 + mask).softmax(-1)


def layer_norm(x: Tensor, weight: Tensor) -> Tensor:
    return torch.layer_norm(x, (1024,), weight)


COMPLEX_MATRIX = (torch.complex64, (2048, 1024))
COMPLEX_ROW = (torch.complex64, (1024,))
MATRIX = (torch.float32, (4096, 1024))
ROW = (torch.float32, (1024,))

WORKLOADS = [
    Workload(rope, [(torch.float32, (4, 16, 512, 128)), (torch.complex64, (512, 64))]),
    Workload(literal_chain, [COMPLEX_MATRIX, COMPLEX_MATRIX]),
    Workload(literal_chain, [COMPLEX_MATRIX, COMPLEX_MATRIX], backward=True),
    Workload(power_spectrum, [COMPLEX_MATRIX, COMPLEX_ROW]),
    Workload(phase_screen, [COMPLEX_MATRIX, (torch.float32, (2048, 1024))]),
    Workload(mod_relu, [COMPLEX_MATRIX, ROW], backward=True),
    Workload(mobius, [COMPLEX_MATRIX, COMPLEX_ROW], backward=True),
    Workload(bias_gelu, [MATRIX, ROW], backward=True, is_complex=False),
    Workload(softmax, [MATRIX, ROW], is_complex=False),
    Workload(layer_norm, [MATRIX, ROW], backward=True, is_complex=False),
]


def chain(operators: int) -> Workload:
    """A long program, in rounds of ten operators with a reduction in each."""

    def rounds(z: Tensor, w: Tensor) -> Tensor:
        for index in range(operators // 10):
            y = (z * w + z.conj() * (0.25j / (index + 1))).flip((1,))
            z = (y - y.mean(-1, keepdim=True)) / (y.abs() + 1)
        return z

    return Workload(rounds, [(torch.complex64, (64, 512))] * 2, backward=True)
