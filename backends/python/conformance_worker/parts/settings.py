"""Mechanisms that PyTorch has a setting for."""

from collections.abc import Mapping
from dataclasses import dataclass

from conformance_worker import switches
from conformance_worker.parts.hooks import find
from conformance_worker.parts.ledger import Ledger, Part, Rank, first_line

_DYNAMO, _AUTOGRAD, _INDUCTOR = switches.CONFIGS


@dataclass(frozen=True)
class Mechanism:
    name: str
    rank: Rank
    # The switches that turn it off.
    off: Mapping[str, str]
    broad: bool = True
    # Whether it carries anything from one call to the next.
    spans_calls: bool = False


def _inductor(**values: str) -> dict[str, str]:
    return {f"{_INDUCTOR}.{name}": value for name, value in values.items()}


def _autograd(**values: str) -> dict[str, str]:
    return {f"{_AUTOGRAD}.{name}": value for name, value in values.items()}


# Within a rank, in the order of suspicion.
INDUCTOR = (
    # It is first because it cannot call every eager kernel that other parts fall back to.
    Mechanism("C++ wrapper", Rank.SHARED, _inductor(cpp_wrapper="false")),
    Mechanism("fusion", Rank.CODE_GENERATION, _inductor(max_fusion_size="1")),
    Mechanism(
        "buffer reuse",
        Rank.CODE_GENERATION,
        _inductor(allow_buffer_reuse="false", inplace_buffers="false"),
    ),
    Mechanism(
        "index propagation", Rank.CODE_GENERATION, _inductor(constant_and_index_propagation="false")
    ),
    Mechanism(
        "layout optimisation",
        Rank.CODE_GENERATION,
        _inductor(layout_optimization="false", comprehensive_padding="false"),
    ),
    Mechanism("freezing", Rank.MECHANISM, _inductor(freezing="false")),
    Mechanism(
        "graph caches",
        Rank.MECHANISM,
        _inductor(fx_graph_cache="false") | _autograd(enable_autograd_cache="false"),
        # A key that lacks something spoils any operator that depends on it.
        broad=False,
        spans_calls=True,
    ),
)
AUTOGRAD = (
    Mechanism("memory budget", Rank.MECHANISM, _autograd(activation_memory_budget="1")),
    Mechanism("donated buffers", Rank.MECHANISM, _autograd(donated_buffer="false")),
    Mechanism(
        "guessed strides of cotangents",
        Rank.MECHANISM,
        _autograd(guess_tangent_strides_as_outputs="false"),
    ),
    Mechanism("view replay", Rank.MECHANISM, _autograd(view_replay_for_aliased_outputs="false")),
    Mechanism(
        "aliasing check of the first call",
        Rank.MECHANISM,
        _autograd(check_custom_op_aliasing="false"),
        # It is one small dispatch mode, which treats all operators alike.
        broad=False,
    ),
    Mechanism("complex wrapper", Rank.MECHANISM, _autograd(enable_complex_wrapper="false")),
)
DYNAMO = (
    Mechanism(
        "symbolic floats", Rank.MECHANISM, {f"{_DYNAMO}.specialize_float": "true"}, spans_calls=True
    ),
    Mechanism("dynamic shapes", Rank.MECHANISM, {"dynamic": "false"}, spans_calls=True),
)


def overrides(
    ledger: Ledger,
    mechanisms: tuple[Mechanism, ...],
    arguments: Mapping[str, switches.Value],
    is_called_again: bool,
) -> dict[str, switches.Value]:
    """The settings for those that are off. Those that are on, as things stand, are noted."""
    values: dict[str, switches.Value] = {}
    for mechanism in reversed(mechanisms):
        off = switches.parse_switches(mechanism.off)
        if all(arguments.get(name, _current(name)) == value for name, value in off.items()):
            continue
        source = _source(next(iter(off)))
        rank = Rank.BETWEEN_CALLS if is_called_again and mechanism.spans_calls else mechanism.rank
        if not ledger.allows(Part(mechanism.name, rank, source, mechanism.broad)):
            values |= off
    return values


def _current(name: str) -> object:
    config, _, attribute = name.rpartition(".")
    return getattr(find(config), attribute) if config else None


def _source(name: str) -> str:
    config, _, attribute = name.rpartition(".")
    return first_line(find(config).__file__, rf"{attribute}\b") if config else ""
