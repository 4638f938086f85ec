import pytest
import torch


@pytest.fixture(autouse=True)
def _fresh():
    torch.compiler.reset()
    torch.manual_seed(0)


@pytest.fixture
def whole():
    """Compiles a function of which no operator may run in eager."""

    def compile(function, dynamic=None, **options):
        options["fallback"] = False
        return torch.compile(
            function, backend="conformance", fullgraph=True, dynamic=dynamic, options=options
        )

    return compile


@pytest.fixture
def agree():
    """Requires eager's results, strides and gradients."""

    def observe(function, inputs):
        results = torch.utils._pytree.tree_leaves(function(*inputs))
        tracked = [each for each in results if each.requires_grad]
        leaves = [each for each in inputs if getattr(each, "requires_grad", False)]
        torch.manual_seed(1)
        cotangents = [torch.randn(each.shape, dtype=each.dtype) for each in tracked]
        gradients = (
            torch.autograd.grad(tracked, leaves, cotangents, allow_unused=True) if tracked else ()
        )
        return results, gradients

    def check(compiled, function, *inputs, **tolerances):
        ours, eager = observe(compiled, inputs), observe(function, inputs)
        torch.testing.assert_close(ours, eager, equal_nan=True, **tolerances)
        assert [each.is_contiguous() for each in ours[0]] == [
            each.is_contiguous() for each in eager[0]
        ]

    return check
