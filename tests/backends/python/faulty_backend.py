"""A torch.compile back end with a fault of the test's choosing."""

import os
import signal
import time

import torch

# The name of a function below, or None for a correct back end.
planted = None


def backend(graph, example_inputs):
    def run(*inputs):
        return graph(*inputs) if planted is None else globals()[planted](graph, inputs)

    return run


def each_output(change):
    return lambda graph, inputs: [change(output) for output in graph(*inputs)]


class DoubledGradient(torch.autograd.Function):
    @staticmethod
    def forward(context, value):
        return value.clone()

    @staticmethod
    def backward(context, gradient):
        return gradient * 2


value = each_output(lambda output: output + 1)
slight = each_output(lambda output: output + 1e-6)
other_index = each_output(lambda output: 1 - output)
zero_sign = each_output(lambda output: output + 0.0)
gradient = each_output(DoubledGradient.apply)
no_gradient = each_output(lambda output: output.detach())
dtype = each_output(lambda output: output.to(torch.complex128))
shape = each_output(lambda output: output.unsqueeze(0))
strides = each_output(lambda output: output.t().contiguous().t())
alias = each_output(lambda output: output.clone())


def last_value(graph, inputs):
    (output,) = graph(*inputs)
    return [torch.cat([output[:-1], output[-1:] + 1])]


def twins(graph, inputs):
    outputs = graph(*inputs)
    return [outputs[0]] * len(outputs)


def fixed_seed(graph, inputs):
    torch.manual_seed(0)
    return graph(*inputs)


def one_row(graph, inputs):
    return [output[:1].repeat(len(output), 1) for output in graph(*inputs)]


def second_mask(graph, inputs):
    (first,), (second,) = graph(*inputs), graph(*inputs)
    return [first.detach() + (second - second.detach())]


def lost_write(graph, inputs):
    return graph(*(tensor.clone() for tensor in inputs))


def lost_error(graph, inputs):
    return graph(*(tensor.clamp(min=1) for tensor in inputs))


def exception(graph, inputs):
    raise KeyError("planted")


def death(graph, inputs):
    os.kill(os.getpid(), signal.SIGKILL)


def hang(graph, inputs):
    if inputs[0].is_complex():
        time.sleep(20)
    return graph(*inputs)


def refusing(graph, example_inputs):
    """A back end that prints, and fails to compile `sin`."""
    print("noise")
    os.write(1, b"noise\n")
    if "sin" in graph.code:
        raise KeyError(f"no sin in {__file__}")
    return graph


def declining(graph, example_inputs):
    """A back end whose own failure looks like a graph break."""
    if "sin" in graph.code:
        raise torch._dynamo.exc.Unsupported("no sin")
    return graph


def broken(graph, example_inputs):
    raise OSError("no compiler")
