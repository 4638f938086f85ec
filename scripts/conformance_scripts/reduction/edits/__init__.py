"""The ways to make a draft smaller."""

from conformance_scripts.reduction.edits import (
    blocks,
    expressions,
    layers,
    modules,
    numbers,
    options,
    statements,
)
from conformance_scripts.reduction.edits.edit import Edit

# In the order of trying: those that make later attempts cheaper come first.
EDITS = {
    "run loops once": Edit(numbers.loops_to(lambda _: 1)),
    "run loops twice": Edit(numbers.loops_to(lambda _: 2)),
    "descend": Edit(layers.descend, is_choice=True),
    "cut the layer": Edit(layers.cut, is_choice=True),
    "skip layers": Edit(layers.skip),
    "drop what is unused": Edit(statements.drop_unused),
    "drop statements": Edit(statements.drop),
    "make sizes two": Edit(numbers.sizes_to(lambda _: 2)),
    "halve sizes": Edit(numbers.sizes_to(lambda size: size // 2)),
    "drop arguments": Edit(options.drop_arguments),
    "inline modules": Edit(modules.inline),
    "drop modules": Edit(modules.drop),
    "unwrap blocks": Edit(blocks.unwrap("body")),
    "unwrap alternatives": Edit(blocks.unwrap("orelse")),
    "drop items": Edit(options.drop_items),
    "keep first operands": Edit(expressions.bypass(0)),
    "keep second operands": Edit(expressions.bypass(1)),
    "drop keywords": Edit(options.drop_keywords),
    "compile all that is left": Edit(layers.restore),
}
