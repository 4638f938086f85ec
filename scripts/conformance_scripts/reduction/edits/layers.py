"""Edits of the model's tree of modules, which need none of its source."""

from conformance_scripts.reduction.draft import Draft, Layer
from conformance_scripts.reduction.edits.edit import Sites

# A divisor and a largest size. Dividing keeps the ratios that heads and gates rely on.
_CUTS = ([1, 8], [16, 256], [1, 64], [4, 1024])
_FEW_ELEMENTS = 10_000


def descend(draft: Draft, sites: Sites) -> None:
    """Compiles one layer alone. The others give it the inputs and gradients that eager has."""
    if draft.cut or draft.skipped:
        return
    inside = [layer for layer in draft.layers if layer.is_inside(draft.only)]

    def size(layer: Layer) -> tuple[int, int]:
        return sum(other.is_inside(layer.path) for other in inside), layer.elements

    suspects = [layer for layer in inside if f"{draft.suspect}.".startswith(f"{layer.path}.")]
    # A layer that is like one which has passed is only tried on the way down from the top.
    kinds = {layer.kind: layer for layer in reversed(inside)}.values()
    children = [layer for layer in inside if not any(layer.is_inside(o.path) for o in inside)]
    order = (*sorted(suspects, key=size), *sorted(kinds, key=size), *children)
    for path in dict.fromkeys(layer.path for layer in order):
        if sites.take():
            draft.only = path


def cut(draft: Draft, sites: Sites) -> None:
    layer = draft.layer(draft.only)
    if layer and layer.elements > _FEW_ELEMENTS and not draft.cut:
        for sizes in _CUTS:
            if sites.take():
                draft.cut = sizes


def skip(draft: Draft, sites: Sites) -> None:
    """The user's own layers are dropped from the source instead."""
    outer = [layer.path for layer in draft.layers if not layer.is_own]
    paths = [
        layer.path
        for layer in sorted(draft.layers, key=lambda layer: layer.path.count("."))
        if layer.keeps_shape
        and layer.is_inside(draft.only)
        and any(map(layer.is_inside, outer))
        and not (layer.path in draft.skipped or any(map(layer.is_inside, draft.skipped)))
    ]
    skipped = [*draft.skipped, *(path for path in paths if sites.take())]
    draft.skipped = [p for p in skipped if not any(p.startswith(f"{o}.") for o in skipped)]


def restore(draft: Draft, sites: Sites) -> None:
    """Once the user's own model is small, a plain torch.compile reads better than any surgery."""
    layer = draft.layer(draft.only)
    if draft.only and layer and layer.is_own and sites.take():
        draft.layers, draft.cut, draft.skipped = [], None, []
