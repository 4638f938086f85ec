import pytest
import torch
from conformance_worker import tunables
from conformance_worker.protocol import UsageError
from conformance_worker.switches import configured, parse_options, parse_switches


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


def test_threads_are_put_back():
    before = torch.get_num_threads()
    with configured(parse_switches({"threads": str(before + 1)})):
        assert torch.get_num_threads() == before + 1
    assert torch.get_num_threads() == before
