"""Brings the user's own modules into the script, or drops them."""

import ast
import re

from conformance_scripts.reduction.draft import MAIN, Draft
from conformance_scripts.reduction.edits.edit import Sites


def inline(draft: Draft, sites: Sites) -> None:
    """`from module import a, b` gives way to the module's statements."""
    body = []
    for statement in draft.sources[MAIN].body:
        match statement:
            case ast.ImportFrom(str(module), names, 0) if not any(each.asname for each in names):
                name = module.replace(".", "/") + ".py"
                if name in draft.sources and sites.take():
                    body += draft.sources.pop(name).body
                    continue
        body.append(statement)
    draft.sources[MAIN].body = body


def drop(draft: Draft, sites: Sites) -> None:
    """One that is still imported stays, or else the user's own file would be found again."""
    imports = (node for node in draft.nodes() if isinstance(node, ast.Import | ast.ImportFrom))
    mentioned = {MAIN, *re.findall(r"\w+", " ".join(map(ast.unparse, imports)))}
    for name in list(draft.sources):
        stem = name.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        if stem not in mentioned and sites.take():
            del draft.sources[name]
    if draft.folder and sites.take():
        draft.folder = None
