"""What `torch.compile(backend="conformance")` compiles, and what it leaves to eager."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import torch.nn.functional as F
from conformance_compiler import left_to_eager


def spellings(x, window):
    batch, length, width = x.shape
    y = F.normalize(x, dim=-1).view(batch * length, width)[:, :4].float()
    out = torch.zeros(batch * length, 8)
    out[:, 2:6] = y
    out += 1
    largest, places = out.max(axis=1)
    spectra = torch.stft(x.flatten(), 8, window=window, return_complex=True)
    return out[..., None], 2 / largest, y.where(y > 0, -1).T, places, spectra[1::2].real


def test_python_spellings_compile_whole(whole, agree):
    agree(whole(spellings), spellings, torch.randn(3, 4, 6, requires_grad=True), torch.rand(8))


def test_new_sizes_need_no_new_code(whole, agree):
    def function(x):
        rows = x.shape[0] * x.shape[1]
        return (x.reshape(rows, -1) + torch.arange(rows)[:, None])[1 : rows - 1].sum(0) / rows

    compiled = whole(function, dynamic=True, recompile_limit=2)
    for batch, length in ((3, 5), (4, 9), (7, 6), (11, 12)):
        agree(compiled, function, torch.randn(batch, length, 2, requires_grad=True))


def test_calls_past_the_limit_run_in_eager(agree):
    def function(x, index):
        return x[index] * 2

    x = torch.randn(9)
    for fallback in (True, False):
        options = {"recompile_limit": 1, "fallback": fallback}
        compiled = torch.compile(function, backend="conformance", dynamic=True, options=options)
        agree(compiled, function, x, 2)
        if fallback:
            agree(compiled, function, x, 3)
    with pytest.raises(NotImplementedError, match="recompile_limit"):
        compiled(x, 3)


def test_what_runs_in_eager_is_listed_and_right(agree):
    def function(x):
        q, r = torch.linalg.qr(x.exp())
        return (q @ r).log()

    x = torch.randn(3, 3, dtype=torch.float64, requires_grad=True)
    assert left_to_eager(function, x) == {"linalg_qr": "it has no lowering"}
    agree(torch.compile(function, backend="conformance"), function, x)


def test_a_mode_that_compiled_code_would_ignore_sends_the_call_to_eager():
    def function(x):
        return (x @ x).sin()

    with torch.autocast("cpu"):
        assert left_to_eager(function, torch.ones(2, 2))["sin"] == "autocast is on"
        assert (
            torch.compile(function, backend="conformance")(torch.ones(2, 2)).dtype == torch.bfloat16
        )


def test_views_and_writes_reach_the_callers_tensors():
    def function(x):
        row = x[1]
        row.mul_(x[0].exp())
        doubled = x * 2
        return row, doubled, doubled.t()

    x = torch.ones(2, 2)
    row, doubled, turned = torch.compile(function, backend="conformance")(x)
    assert x[1].tolist() == pytest.approx([torch.e] * 2)
    assert row._base is x and turned._base is doubled
    assert doubled.resize_(100)[:2].tolist() == [2, 2]


def test_an_error_is_eagers_own():
    compiled = torch.compile(lambda x, index: x[index] + 1, backend="conformance")
    assert compiled(torch.zeros(3), torch.tensor([2])).item() == 1
    with pytest.raises(IndexError, match="out of bounds"):
        compiled(torch.zeros(3), torch.tensor([3]))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"fuze": True}, "no option 'fuze'"),
        ({"fuse": "no"}, "true or false"),
        ({"emit": "x"}, "loops"),
    ],
)
def test_a_bad_option_is_named(options, words):
    with pytest.raises(Exception, match=words):
        torch.compile(torch.sin, backend="conformance", options=options)(torch.ones(1))


def test_threads_can_share_a_function(whole):
    compiled = whole(lambda x: (x * 1j).exp().sum())
    inputs = [torch.full((1 << 16,), float(index)) for index in range(8)]
    expected = [compiled(x) for x in inputs]
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(compiled, inputs)) == expected
    torch.set_num_threads(before)


def test_the_fuzzer_passes_it_and_finds_a_fault_that_is_planted(tmp_path):
    def fuzz(*flags):
        command = [
            "conformance",
            "fuzz",
            "--backend",
            "dynamo:conformance",
            "--seed",
            "1",
            "--jobs",
            "1",
            "--json",
        ]
        return json.loads(
            subprocess.run([*command, *flags], cwd=tmp_path, capture_output=True).stdout
        )

    right = fuzz("--cases", "30", "--profile", "core", "--out", "right")
    assert right["verdicts"] == {"pass": 30}
    wrong = fuzz(
        "--cases", "1", "--profile", "core", "--ops", "exp", "--option", "plant=inexact_exp"
    )
    assert [finding["ops"] for finding in wrong["findings"]] == [1]
