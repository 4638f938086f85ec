import pytest
import torch
from conformance_worker import tunables
from conformance_worker.protocol import UsageError
from conformance_worker.switches import configured, parse_options, parse_switches, print_settings


def test_a_word_does_not_turn_a_flag_on() -> None:
    with pytest.raises(UsageError, match="must be true or false, not 'no'"):
        parse_options({"torch._inductor.config.fallback_random": "no"})


def test_a_switch_reaches_only_settings() -> None:
    setting = "torch._inductor.config.cpp.threads"
    elsewhere = "torch._inductor.config.sys.dont_write_bytecode"
    assert parse_switches({setting: "2", elsewhere: "true"}) == {setting: 2}
    assert hasattr(torch._inductor.config.sys, "dont_write_bytecode")


def test_the_declared_switches_come_from_the_layers_own_settings():
    lower = tunables.of_layers(["dynamo:eager", "aot_eager"])
    every = tunables.of_layers(["dynamo:eager", "aot_eager", "inductor"])
    assert lower["torch._functorch.config.cse"] == ["false"]
    assert every["max_fusion_size"] == ["1", "256"]
    assert not [name for name in lower if "_inductor" in name]
    assert not [name for name in every if "unsafe" in name or "TESTING" in name]
    assert not tunables.of_layers(["dynamo:eager", "dynamo:vendor"])
    for name, values in every.items():
        assert all(parse_switches({name: value}) for value in values)


def test_a_table_names_the_optional_passes():
    setting = "torch._inductor.config.pre_grad_fusion_options"
    (text,) = tunables.of_layers(["dynamo:eager", "aot_eager", "inductor"])[setting]
    with configured(parse_switches({setting: text})):
        passes = torch._inductor.config.pre_grad_fusion_options
    assert passes["split_cat_pass"] == passes["batch_linear"] == {}
    assert print_settings({setting: passes}) == {setting: text}
    assert not print_settings({setting: {"batch_linear": {"min_fuse_set_size": 2}}})
    with pytest.raises(UsageError, match="must be a table of names"):
        parse_options({setting: "split_cat_pass"})


def test_threads_are_put_back():
    before = torch.get_num_threads()
    with configured(parse_switches({"threads": str(before + 1)})):
        assert torch.get_num_threads() == before + 1
    assert torch.get_num_threads() == before
