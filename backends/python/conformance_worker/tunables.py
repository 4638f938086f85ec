"""The settings of the PyTorch under test that choose among ways to compute the same results.

They are known by the words in their names, so a new release's arrive by themselves. A setting with
none of those words is left alone: many loosen a guard, write a file or raise on purpose.
"""

import importlib
import re
from collections.abc import Sequence

from conformance_worker import switches

_OPTIMISATIONS = re.compile(
    "fus(e|ion)|loop|tiling|reorder|pad|layout_opt|unroll|realize|split|inplace|reuse|planning"
    "|fold|pattern|cse|dce|recomput|_passes|pointwise_cat|softmax|propagation|bounds|prepack"
    "|chunk_size|concat|_as_mm|tensor_constants|dedup|graph_breaks|specialize|donated|view_replay"
    "|variance|precision_casts|functionalized|lazy_backward|static_(by_default|shapes)"
    "|automatic_dynamic_shapes|tangent_strides|scatter|decompose_mem"
)
_UNFIT = re.compile(
    # Not for users, or not about results.
    r"unsafe|debug|TESTING|test_configs|benchmark|lint|trace|(^|\.)_"
    # For other hardware, or for other ways to compile.
    "|triton|cuda|cutlass|rocm|halide|xpu|mtia|aot_inductor|autoheuristic|dist|comm|reduce_scatters"
    # These change strides, write past an input, or switch off what lowering relies on.
    "|pad_outputs|graph_input|use_post_grad|torchrec"
)

# For each layer of torch.compile, the module that configures it.
_CONFIGS = dict(zip(("dynamo:eager", "aot_eager", "inductor"), switches.CONFIGS, strict=True))


def of_layers(layers: Sequence[str]) -> dict[str, list[str]]:
    """Each by its name as a switch, with values other than the one that it has."""
    # What is in PyTorch's settings is no business of another back end's campaign.
    if layers[-1] not in _CONFIGS:
        return {}
    tunables: dict[str, list[str]] = {}
    for config in (_CONFIGS[layer] for layer in layers):
        module = importlib.import_module(config)
        settings: dict[str, object] = getattr(module, "get_config_copy", dict)()
        for name, current in settings.items():
            if _OPTIMISATIONS.search(name) and not _UNFIT.search(name):
                for value in _alternatives(name, current):
                    ((switch, text),) = switches.print_settings({f"{config}.{name}": value}).items()
                    tunables.setdefault(switch, []).append(text)
    return tunables


def _optional_passes(stage: str) -> list[str]:
    """The rewrites before or after autograd that run only if a table names them."""
    rewrites = importlib.import_module("torch._inductor.fx_passes.split_cat")
    batches = importlib.import_module("torch._inductor.fx_passes.group_batch_fusion")
    return [
        *getattr(rewrites, f"{stage}_GRAD_PATTERNS", ()),
        *getattr(batches, f"{stage}_GRAD_FUSIONS", ()),
    ]


def _alternatives(name: str, current: object) -> Sequence[switches.Value]:
    if table := re.fullmatch("(pre|post)_grad_fusion_options", name):
        return [{optional: {} for optional in _optional_passes(table[1].upper())}]
    if isinstance(current, bool):
        return [not current]
    if not isinstance(current, int) or current < 1:
        return []
    least = 1 if re.search("threshold|max_|min_", name) else max(current // 4, 1)
    return sorted({least, 4 * current} - {current})
