"""Faults are planted in PyTorch's own tables, so that no test depends on a bug of one release."""

import os
import pathlib
import signal
import subprocess
import sys
from unittest import mock

import conformance_worker
import pytest
import torch
from conformance_worker.parts.hooks import hooked
from conformance_worker.parts.ledger import Ledger, Part, Rank
from conformance_worker.torch_compile import TorchCompile
from conftest import Peer
from torch._functorch import partitioners
from torch._inductor import decomposition, lowering, pattern_matcher
from torch._inductor.fx_passes import post_grad

aten = torch.ops.aten


class Case:
    """A program, and the coordinator's side of the search for its culprit."""

    def __init__(self, bridge, worker, notation, layer):
        self.bridge, self.worker = bridge, worker
        self.request = bridge.ask(notation=notation) | {"layer": layer}
        self.progress = []

    def run(self, **request):
        self.progress.clear()
        return self.worker.run(
            self.request | request, lambda stage, **details: self.progress.append(details)
        )

    def judge(self, outcome):
        return self.bridge.ask(program=self.request["program"], outcome=outcome)

    def passes(self, outcome):
        return self.judge(outcome)["verdict"] == "pass"

    def names(self):
        return [part["name"] for part in self.run(parts=True)["parts"]]

    def blames(self, name):
        """The part, if the list up to it is the shortest that mends the case."""
        parts = self.run(parts=True)["parts"]
        names = [part["name"] for part in parts]
        position = names.index(name)
        assert not self.passes(self.run(off=names[:position]))
        assert self.passes(self.run(off=names[: position + 1]))
        return parts[position]


@pytest.fixture(scope="module")
def worker():
    return TorchCompile("aot_eager", {})


@pytest.fixture
def case(bridge, worker):
    return lambda notation, layer="aot_eager": Case(bridge, worker, notation, layer)


def line_of(part):
    file, line = part["source"].split(":")
    return (pathlib.Path(torch.__file__).parents[1] / file).read_text().splitlines()[int(line) - 1]


def test_the_order_is_by_rank_and_then_latest_first():
    ledger = Ledger(["off"], lambda: None)
    ledger.note(Part("mechanism", Rank.MECHANISM))
    ledger.note(Part("earlier", Rank.LOWERING, broad=True))
    ledger.note(Part("earlier", Rank.LOWERING))
    assert ledger.allows(Part("later", Rank.LOWERING))
    assert not ledger.allows(Part("off", Rank.LOWERING))
    assert [(part["name"], part["broad"]) for part in ledger.to_json()] == [
        ("later", False),
        ("earlier", True),
        ("mechanism", False),
    ]


def test_parts_are_named_only_on_request_and_before_the_code_runs(case):
    product = case(
        "def fn(a, b):\n  return matmul(a, b)\nfn(random(float32, 2, 2), random(float32, 2))"
    )
    assert "parts" not in product.run()
    assert not any(product.progress)
    parts = product.run(parts=True)["parts"]
    assert product.progress[-1] == {"parts": parts}
    assert parts[0]["name"] == "decomposition aten.matmul"
    assert parts[0]["source"].startswith("torch/_decomp/decompositions.py:")
    view_replay = next(part for part in parts if part["name"] == "view replay")
    assert view_replay["broad"]
    assert line_of(view_replay).startswith("view_replay_for_aliased_outputs")


def test_common_subexpressions_are_a_part_only_where_some_are_merged(case, monkeypatch):
    def training(second):
        return case(f"""
def fn(x):
    return add(sin(x), {second}(x))
out = fn(random(float32, 4).grad())
backward(out)
""")

    def merge_wrongly(graph, **keywords):
        merged = merge(graph, **keywords)
        for node in merged.find_nodes(op="call_function", target=aten.add.Tensor):
            if node.args[0] is node.args[1]:
                node.target = aten.mul.Tensor
        return merged

    merge = partitioners.fx_graph_cse
    monkeypatch.setattr(partitioners, "fx_graph_cse", merge_wrongly)
    assert "common subexpressions" not in training("exp").names()
    assert not training("sin").blames("common subexpressions")["broad"]


def test_another_back_end_has_no_parts(case):
    sine = case("def fn(x):\n  return x.sin()\nfn(random(float32, 2))", "dynamo:eager_noexcept")
    assert sine.names() == []


def test_a_wrong_composite_is_blamed_and_is_back_for_the_next_case(case):
    product = case(
        "def fn(a, b):\n  return matmul(a, b)\nfn(random(float32, 2, 2), random(float32, 2))"
    )
    operator = aten.matmul.default
    wrong = {torch._C.DispatchKey.CompositeImplicitAutograd: lambda a, b: -torch.mm(a, b)}
    with mock.patch.dict(operator.py_kernels, wrong):
        assert not product.blames("decomposition aten.matmul")["broad"]
        assert not product.passes(product.run())
    operator._dispatch_cache.clear()


def test_every_mechanism_can_be_off_at_once(case):
    training = case("""
x = random(float32, 4)
w = random(float32, 4).grad()
def fn(x, y, w):
    x.neg_()
    return mul(w, w), add(x, y)
out = fn(x, x[:], w)
backward(out)
fn(x, x[:], w)
""")
    names = training.names()
    assert {"recomputation", "guards", "synthetic bases", "functionalization"} <= set(names)
    # What carries over from the first call is suspected before what may merely hide it.
    assert names.index("dynamic shapes") < names.index("guards") < names.index("recomputation")
    for end in ("guards", "synthetic bases", "functionalization"):
        outcome = training.run(off=names[: names.index(end) + 1])
        assert training.passes(outcome)
        assert "spoils_worker" not in outcome


@pytest.mark.parametrize("bit", ["neg", "conj"])
def test_a_cotangents_bit_does_not_reach_the_backward_when_it_is_off(case, bit):
    sine = case("def fn(z):\n  return z.sin()\nbackward(fn(random(complex64, 2).grad()))")
    name = f"{bit} bit of a cotangent"
    assert name not in sine.names()
    program = sine.request["program"]
    (cotangent,) = program["steps"][1]["cotangents"]
    next(tensor for tensor in program["tensors"] if tensor["name"] == cotangent)[bit] = True

    def blind_to_bits(original, node, cotangents):
        return original(node, [-t if t.is_neg() or t.is_conj() else t for t in cotangents])

    with hooked("torch.autograd.function:BackwardCFunction", "apply_boxed", blind_to_bits):
        assert not sine.blames(name)["broad"]


def test_a_wrong_complex_rule_is_blamed(case):
    from torch._subclasses.complex_tensor._ops.common import COMPLEX_OPS_TABLE

    sine = case("""
compile(enable_complex_wrapper="true")
def fn(z):
    return z.sin()
fn(random(complex64, 2))
""")
    with mock.patch.dict(COMPLEX_OPS_TABLE, {aten.sin.default: torch.cos}):
        sine.blames("complex rule aten.sin")


# The programs for Inductor need no C++, whose compiler takes seconds.


def test_a_wrong_lowering_is_blamed(case):
    product = case("def fn(a):\n  return mm(a, a)\nfn(random(float32, 3, 3))", "inductor")
    right = lowering.lowerings[aten.mm.default]
    wrong = {aten.mm.default: lambda a, b: right(a, lowering.permute(b, [1, 0]))}
    with mock.patch.dict(lowering.lowerings, wrong):
        assert not product.blames("lowering aten.mm")["broad"]


def test_a_wrong_decomposition_is_blamed_and_not_what_it_calls(case):
    product = case("def fn(a):\n  return mm(a, a)\nfn(random(float32, 3, 3))", "inductor")
    wrong = {aten.mm.default: lambda a, b: a.t()}
    with mock.patch.dict(decomposition.select_decomp_table(), wrong):
        product.blames("decomposition aten.mm")


def test_a_wrong_pattern_is_blamed_although_another_would_repeat_it(case):
    product = case("def fn(a):\n  return mm(a, a)\nfn(random(float32, 3, 3))", "inductor")
    patterns = pattern_matcher.PatternMatcherPass()
    square = pattern_matcher.CallFunction(
        aten.mm.default, pattern_matcher.Arg(), pattern_matcher.Arg()
    )

    @pattern_matcher.register_graph_pattern(square, pass_dict=patterns)
    def add_operand(match, a, b):
        match.replace_by_example(lambda a, b: aten.addmm(a, a, b), [a, b])

    @pattern_matcher.register_graph_pattern(square, pass_dict=patterns)
    def add_it_too(match, a, b):
        add_operand(match, a, b)

    with mock.patch.object(post_grad, "pass_patterns", [patterns]):
        assert product.blames("pattern test_parts.add_operand")["source"].startswith(
            "test_parts.py:"
        )


def test_a_wrong_pass_is_blamed_and_an_idle_one_is_not_listed(case):
    product = case(
        "def fn(a, b):\n  return mm(a, b)\nfn(random(float32, 3, 3), random(float32, 3, 3))",
        "inductor",
    )

    def swap_operands(graph):
        for node in graph.find_nodes(op="call_function", target=aten.mm.default):
            node.args = node.args[::-1]

    with mock.patch.object(post_grad, "remove_assert_ops", swap_operands):
        product.blames("pass swap_operands")
    assert not any(name.startswith("pass ") for name in product.names())


def test_a_wrong_fake_kernel_is_blamed(case):
    from torch._subclasses.fake_impls import op_implementations_dict

    sine = case("def fn(z):\n  return z.sin()\nfn(random(complex64, 2, 3))", "inductor")
    wrong = {aten.sin.default: lambda mode, operator, z: z.new_empty_strided((2, 3), (1, 2))}
    assert "fake kernel aten.sin" not in sine.names()
    with mock.patch.dict(op_implementations_dict, wrong):
        sine.blames("fake kernel aten.sin")


def test_a_lost_check_is_blamed_before_its_operator(case):
    notation = """
def fn(z, k):
    return index_select(z, 0, k)
raises(fn(random(complex64, 2), values(int64, [5])))
"""
    selection = case(notation, "inductor")
    assert not any(name.startswith("lost check") for name in selection.names())
    unchecked = {aten.index_select.default: lambda z, dim, index: z[:1].sin()}
    with mock.patch.dict(decomposition.select_decomp_table(), unchecked):
        selection.blames("lost check 'index out of range in self'")


def test_a_death_leaves_its_frame_in_the_log():
    folder = pathlib.Path(conformance_worker.__file__).parents[1]
    worker = Peer(
        [sys.executable, "-B", "-m", "conformance_worker"],
        {"backend": "dynamo:eager"},
        env=os.environ | {"PYTHONPATH": str(folder)},
        stderr=subprocess.PIPE,
    )
    worker.process.send_signal(signal.SIGSEGV)
    assert 'protocol.py", line' in worker.process.stderr.read()
    assert worker.close() == -signal.SIGSEGV


def test_inductors_refusal_of_a_pointwise_scan_on_a_cpu_is_no_failure(case):
    scan = """
def fn(x):
    def combine(a, b):
        return add(a, b)
    y = associative_scan(combine, x, dim=0, combine_mode="pointwise")
    return y
fn(random(float32, 2))
"""
    assert "not supported on cpu" in case(scan, "inductor").run()["unsupported"]


def test_attention_without_vectors_is_refused_but_a_fault_before_that_is_not(case):
    attention = """
compile(cpp.simdlen="1")
def fn(q):
    def doubled(score, b, h, i, j):
        return score * 2
    return flex_attention(doubled, q, q, q)
fn(random(float32, 1, 1, 2, 16))
"""
    scalar = case(attention, "inductor")
    assert "requires AVX512 or AVX2" in scalar.run()["unsupported"]
    with mock.patch("torch._inductor.compile_fx._recursive_joint_graph_passes", None):
        judgement = scalar.judge(scalar.run())
    assert (judgement["verdict"], judgement["failure"]["type"]) == ("crash", "TypeError")
