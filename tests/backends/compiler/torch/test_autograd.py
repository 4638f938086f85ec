"""A compiled piece as a node of PyTorch's own autograd."""

import gc
import weakref

import pytest
import torch


def leaf(*sizes, dtype=torch.complex128):
    return torch.randn(sizes, dtype=dtype, requires_grad=True)


def test_gradients_of_gradients_and_through_earlier_calls(whole):
    step = whole(lambda z, w: (z * w.conj() * 2j).sin())

    def twice(z, w):
        return step(step(z, w), z)

    assert torch.autograd.gradcheck(twice, (leaf(2), leaf(2)), check_batched_grad=True)
    assert torch.autograd.gradgradcheck(twice, (leaf(2), leaf(2)))


def test_a_result_gets_the_gradient_of_its_later_uses(whole):
    def function(z):
        middle = z * 2
        return middle, (middle * 3).real.sum()

    middle, last = whole(function)(leaf(2))
    assert torch.autograd.grad(last, middle)[0].tolist() == [3, 3]


@pytest.mark.parametrize("written", ["argument", "result"])
def test_a_write_that_eager_allows_leaves_the_gradient_right(whole, written):
    x = leaf(40, dtype=torch.float64)
    expected = torch.autograd.grad((x + 1).exp().sin().sum(), x)
    argument = x.clone()
    result = whole(lambda x: (x + 1).exp().sin())(argument)
    with torch.no_grad():
        {"argument": argument, "result": result}[written].zero_()
    torch.testing.assert_close(torch.autograd.grad(result.sum(), x), expected)


@pytest.mark.parametrize("written", ["argument", "result"])
def test_a_write_to_what_eager_saves_makes_the_backward_raise(whole, written):
    argument = leaf(4).clone()
    result = whole(lambda z: z.sin().exp())(argument)
    {"argument": argument, "result": result}[written].mul_(2)
    with pytest.raises(RuntimeError, match="modified in place"):
        result.abs().sum().backward()


def test_a_backward_frees_what_it_kept(whole):
    argument = leaf(4) * 2
    storage = weakref.ref(argument.untyped_storage())
    result = whole(lambda z: z.sin().real.sum())(argument)
    del argument
    result.backward(retain_graph=True)
    assert storage() is not None
    result.backward()
    gc.collect()
    assert storage() is None
    with pytest.raises(RuntimeError, match="a second time"):
        result.backward()
