"""torch.compile back ends with one fault each, for `--backend dynamo:faulty:NAME`."""

import itertools

import torch
from functorch.compile import make_boxed_func
from torch._dynamo.backends.common import aot_autograd
from torch._dynamo.symbolic_convert import InstructionTranslator


def spoiling_outputs(change):
    return lambda graph, _inputs: lambda *args: change(graph(*args))


def scaling(operator, factor):
    def scale_in(graph):
        for node in list(graph.graph.nodes):
            if getattr(node.target, "_opname", None) == operator:
                with graph.graph.inserting_after(node):
                    scaled = graph.graph.call_function(torch.ops.aten.mul.Tensor, (node, factor))
                node.replace_all_uses_with(
                    scaled, delete_user_cb=lambda user, own=scaled: user is not own
                )
        graph.recompile()

    def compile_graph(graph, _inputs):
        for part in graph.modules():
            if isinstance(part, torch.fx.GraphModule):
                scale_in(part)
        return make_boxed_func(graph.forward)

    return aot_autograd(fw_compiler=compile_graph)


one_percent = spoiling_outputs(lambda outputs: [each * 1.01 for each in outputs])
zeros = spoiling_outputs(lambda outputs: [each * 0 for each in outputs])
twins = spoiling_outputs(lambda outputs: [outputs[0]] * len(outputs))
detached = spoiling_outputs(lambda outputs: [each.detach() for each in outputs])
double_gelu = scaling("gelu", 2.0)
double_relu = scaling("relu", 2.0)
relu_one_percent = scaling("relu", 1.01)
tanh_one_percent = scaling("tanh", 1.01)
tanh_backward_one_percent = scaling("tanh_backward", 1.01)


def lost_tail(graph, _inputs):
    """Never reads the last element of a long vector."""

    def cut(tensor):
        is_long = tensor.dim() == 1 and len(tensor) > 32
        return torch.cat([tensor[:-1], tensor.new_zeros(1)]) if is_long else tensor

    return lambda *args: graph(*map(cut, args))


def internal_error(graph, _inputs):
    assert not any(node.target is torch.atan2 for node in graph.graph.nodes), (
        "internal compiler error"
    )
    return graph


def named_by_the_function(graph, inputs):
    """The fault that the compiled function is called after."""
    name = InstructionTranslator.current_tx().f_code.co_name
    return globals()[name](graph, inputs) if name in globals() else graph


_compiles = itertools.count()


def stale(graph, inputs):
    """Right in a fresh process, and wrong once that has compiled six graphs."""
    return graph if next(_compiles) < 6 else one_percent(graph, inputs)


_settings = set()


def after_a_setting(graph, inputs):
    """Wrong without a setting that an earlier graph had."""
    _settings.add(is_set := torch._dynamo.config.capture_scalar_outputs)
    return one_percent(graph, inputs) if True in _settings and not is_set else graph
