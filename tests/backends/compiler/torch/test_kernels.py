"""Code that only larger tensors than the fuzzer's reach."""

import random

import pytest
import torch
import torch.nn.functional as F


def test_transforms_of_random_lengths_along_random_axes(whole, agree):
    draws = random.Random(0)
    lengths = (17, 18, 27, 32, 33, 40, 64, 77, 78, 96, 250)
    for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "fftn", "rfftn", "irfftn") * 3:
        sizes = [draws.choice((1, 3, 5)), draws.choice(lengths), draws.choice((1, 2, 17, 32))]
        axis, count = draws.choice((1, 1, 2)), draws.choice(lengths)
        keywords = (
            {"s": (draws.choice(lengths), count), "dim": (3 - axis, axis)}
            if name[-1] == "n"
            else {"n": count, "dim": axis}
        )
        keywords["norm"] = draws.choice(("forward", "backward", "ortho"))
        real = draws.choice((torch.float32, torch.float64))
        takes_reals = name.startswith(("r", "ih")) or draws.random() < 0.3
        x = torch.randn(sizes, dtype=real if takes_reals else real.to_complex(), requires_grad=True)
        kept, part = draws.choice((None, 5)), draws.choice((torch.real, torch.positive))

        def function(x, name=name, keywords=keywords, kept=kept, part=part):
            return part(getattr(torch.fft, name)(x, **keywords)[:, :kept]) * 2

        torch.compiler.reset()
        tolerance = 4000 * torch.finfo(real).eps * (1 if name[-1] != "n" else 10)
        agree(whole(function, verify=True), function, x, rtol=0, atol=tolerance)


def test_a_signal_is_not_spoilt_by_a_nan_in_its_neighbour(whole):
    x = torch.randn(6, 64)
    x[2, 5] = torch.nan
    assert whole(torch.fft.rfft)(x).isnan().any(1).tolist() == [row == 2 for row in range(6)]


@pytest.mark.parametrize(
    ("rule", "left", "right"),
    [
        ("bix,oi->box", (4, 20, 90), (17, 20)),
        ("hn,hnl->hl", (3, 40), (3, 40, 300)),
        ("ij,j->i", (200, 50), (50,)),
    ],
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.complex128])
def test_products_of_computed_and_transposed_factors(whole, agree, rule, left, right, dtype):
    def function(x, y):
        return torch.einsum(rule, x * 0.5, y * 0.25) + 1

    x, y = (torch.randn(sizes, dtype=dtype, requires_grad=True) for sizes in (left, right))
    agree(whole(function, verify=True), function, x, y, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("function", [torch.sin, torch.cos, torch.exp, torch.log])
def test_inline_functions_are_within_two_ulps(whole, function):
    every_size = torch.randint(-(1 << 31), 1 << 31, (1 << 18,)).int().view(torch.float32)
    near_zeros = torch.arange(50000) * (torch.pi / 2)
    x = torch.cat([every_size, near_zeros, torch.randn(1 << 18) * 30, torch.rand(1 << 16) * 2])
    exact = function(x.double())
    ulp = 2 ** exact.abs().clamp(min=2**-126).log2().floor() * 2**-23
    ours = whole(function)(x)
    assert (
        ((ours - exact).abs() <= 2 * ulp) | (ours == exact.float()) | (ours.isnan() & exact.isnan())
    ).all()


def test_windows_and_margins_have_their_gradients(whole, agree):
    def function(x):
        padded = [F.pad(x, (3, 5), mode) for mode in ("reflect", "replicate", "circular")]
        return [
            each.unfold(-1, width, 4) * 2 for each, width in zip(padded, (8, 6, 4), strict=True)
        ]

    agree(whole(function), function, torch.randn(2, 37, requires_grad=True))
