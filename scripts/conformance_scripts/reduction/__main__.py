"""`python -m conformance_scripts.reduction`: a reply for each line of standard input.

It runs no script, and imports no PyTorch. Each request says what to `do`, most with a `draft`:

- `list`: the reply has the edits.
- `show`: the reply has the draft's script, and what is left of it in words.
- `edit`: applies the `edit` at its sites from `begin` to `end`. The reply has the number of its
  `sites`, and shows the new draft unless that is plainly broken.
- `locate`: the reply has the user's own layer and line for each of the draft's `places`.
"""

import ast
import json
import sys

from conformance_worker.protocol import Json

from conformance_scripts.reduction.draft import Draft
from conformance_scripts.reduction.edits import EDITS
from conformance_scripts.reduction.edits.edit import Sites
from conformance_scripts.reduction.printing import place_in_original, script_of
from conformance_scripts.reduction.soundness import flaws


def answer(request: Json) -> Json:
    if request["do"] == "list":
        return {"edits": [{"name": name, "choice": edit.is_choice} for name, edit in EDITS.items()]}
    draft = Draft.loads(request["draft"])
    if request["do"] == "show":
        return show(draft)
    if request["do"] == "locate":
        places = (place_in_original(draft, *place) for place in request["places"])
        return {"places": [{"layer": at, "file": file, "line": n} for at, (file, n) in places]}
    known, sites = flaws(draft), Sites(request["begin"], request["end"])
    EDITS[request["edit"]].apply(draft, sites)
    is_sound = sites.were_taken() and flaws(draft) <= known
    return {"sites": sites.seen} | (show(draft) if is_sound else {})


def show(draft: Draft) -> Json:
    count = sum(isinstance(node, ast.stmt) for node in draft.nodes())
    left = f"{count} statement{'s' * (count != 1)}"
    inside = [
        layer
        for layer in draft.layers
        if layer.is_inside(draft.only) and not any(map(layer.is_inside, draft.skipped))
    ]
    if layers := len(inside) - len(draft.skipped):
        left += f", {layers} layer{'s' * (layers != 1)}"
    return {
        "draft": draft.dumps(),
        "script": script_of(draft),
        "guarded": script_of(draft, is_guarded=True),
        "imports": draft.imports,
        "left": left + (f", in {draft.only}" if draft.only else ""),
    }


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
