"""Workloads as users write them, with transforms and matrix products among the arithmetic."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor
from workloads import Workload

REAL, COMPLEX = torch.float32, torch.complex64


def fourier_layer(x: Tensor, low: Tensor, high: Tensor, skip: Tensor) -> Tensor:
    """A layer of a Fourier neural operator, which mixes channels at the lowest frequencies."""
    batch, _, height, width = x.shape
    modes = low.shape[-1]
    spectrum = torch.fft.rfft2(x)
    mixed = torch.zeros(
        batch, low.shape[1], height, width // 2 + 1, dtype=spectrum.dtype, device=x.device
    )
    rule = "bixy,ioxy->boxy"
    mixed[:, :, :modes, :modes] = torch.einsum(rule, spectrum[:, :, :modes, :modes], low)
    mixed[:, :, -modes:, :modes] = torch.einsum(rule, spectrum[:, :, -modes:, :modes], high)
    local = torch.einsum("bixy,oi->boxy", x, skip)
    return F.gelu(torch.fft.irfft2(mixed, s=(height, width)) + local)


def state_space_kernel(decay: Tensor, frequency: Tensor, readout: Tensor, step: Tensor) -> Tensor:
    """The convolution kernel of a diagonal state-space model."""
    poles = -torch.exp(decay) + 1j * frequency
    discrete = poles * torch.exp(step - 5).unsqueeze(-1)
    weights = readout * (torch.exp(discrete) - 1) / poles
    powers = torch.exp(discrete.unsqueeze(-1) * torch.arange(1024, device=decay.device))
    return 2 * torch.einsum("hn,hnl->hl", weights, powers).real


def stft_loss(sound: Tensor, target: Tensor, window: Tensor) -> Tensor:
    def magnitudes(signal: Tensor) -> Tensor:
        spectra = torch.stft(signal, 1024, 256, window=window, return_complex=True)
        return spectra.abs().clamp(min=1e-4)

    made, wanted = magnitudes(sound), magnitudes(target)
    convergence = torch.linalg.vector_norm(wanted - made) / torch.linalg.vector_norm(wanted)
    return convergence + F.l1_loss(made.log(), wanted.log())


def wave_step(field: Tensor, potential: Tensor, wavenumbers: Tensor) -> Tensor:
    """One split step of the nonlinear Schrödinger equation."""
    step = 0.01
    field = field * torch.exp(-0.5j * step * (potential + field.abs() ** 2))
    field = torch.fft.ifft2(torch.fft.fft2(field) * torch.exp(-0.5j * step * wavenumbers**2))
    return field * torch.exp(-0.5j * step * (potential + field.abs() ** 2))


def llama_block(
    x: Tensor, turns: Tensor, attention: Tensor, inner: Tensor, outer: Tensor
) -> Tensor:
    batch, length, width = x.shape
    heads = width // (2 * turns.shape[-1])

    def normalized(y: Tensor) -> Tensor:
        return y * torch.rsqrt(y.pow(2).mean(-1, keepdim=True) + 1e-5) / math.sqrt(width)

    def rotated(y: Tensor) -> Tensor:
        pairs = torch.view_as_complex(y.reshape(batch, length, heads, -1, 2))
        return torch.view_as_real(pairs * turns[:, None]).flatten(3).transpose(1, 2)

    query, key, value = (F.linear(normalized(x), attention[index]) for index in range(3))
    value = value.view(batch, length, heads, -1).transpose(1, 2)
    mixed = F.scaled_dot_product_attention(rotated(query), rotated(key), value, is_causal=True)
    x = x + F.linear(mixed.transpose(1, 2).reshape(x.shape), attention[3])
    gate, up = (F.linear(normalized(x), inner[index]) for index in range(2))
    return x + F.linear(F.silu(gate) * up, outer)


_MODES = (COMPLEX, (32, 32, 12, 12))
_STATES = (128, 32)
_SOUND = (REAL, (8, 65536))
_GRID = (1024, 1024)

APPLICATIONS = [
    Workload(fourier_layer, [(REAL, (8, 32, 64, 64)), _MODES, _MODES, (REAL, (32, 32))], True),
    Workload(
        state_space_kernel,
        [(REAL, _STATES), (REAL, _STATES), (COMPLEX, _STATES), (REAL, _STATES[:1])],
        True,
    ),
    Workload(stft_loss, [_SOUND, _SOUND, (REAL, (1024,))], True),
    Workload(wave_step, [(COMPLEX, _GRID), (REAL, _GRID), (REAL, _GRID)]),
    Workload(
        llama_block,
        [
            (REAL, (2, 256, 256)),
            (COMPLEX, (256, 32)),
            (REAL, (4, 256, 256)),
            (REAL, (2, 688, 256)),
            (REAL, (256, 688)),
        ],
    ),
]
