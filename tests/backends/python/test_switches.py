import pytest
import torch
from conformance_worker.protocol import UsageError
from conformance_worker.switches import parse_options, parse_switches


def test_a_word_does_not_turn_a_flag_on() -> None:
    with pytest.raises(UsageError, match="must be true or false, not 'no'"):
        parse_options({"torch._inductor.config.fallback_random": "no"})


def test_a_switch_reaches_only_settings() -> None:
    setting = "torch._inductor.config.cpp.threads"
    elsewhere = "torch._inductor.config.sys.dont_write_bytecode"
    assert parse_switches({setting: "2", elsewhere: "true"}) == {setting: 2}
    assert hasattr(torch._inductor.config.sys, "dont_write_bytecode")
