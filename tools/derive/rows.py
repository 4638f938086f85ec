"""An operator's row of the catalogue, from its schema and from what eager does with its samples."""

from dataclasses import dataclass, field
from typing import Any

import torch

from derive import schemas
from derive.inputs import factorizes
from derive.probing import Template, succeeds


@dataclass
class Row:
    name: str
    templates: list[Template]
    group: str
    traits: list[str] = field(default_factory=list)
    module: str = ""
    member: bool = False


def _same(left: list[Any], right: list[Any]) -> bool:
    torch.testing.assert_close(left, right, rtol=0, atol=0, equal_nan=True)
    return True


def _means_the_same(function: Any, template: Template) -> bool:
    run, dtype = template.sample.run, template.dtype
    return succeeds(lambda: _same(run(template.bind(dtype), function), run(template.bind(dtype))))


def _has_out(function: Any, template: Template) -> bool:
    def into(*arguments: Any, **keywords: Any) -> Any:
        state = torch.get_rng_state()
        out = torch.empty_like(function(*arguments, **keywords))
        torch.set_rng_state(state)
        return function(*arguments, **keywords, out=out)

    call = template.sample.calls[0]
    outs = [
        op
        for op in schemas.overloads_of(schemas.aten_name(call.op))
        if op._schema.arguments[-1].name == "out"
    ]
    return bool(outs) and len(call.results) == 1 and _means_the_same(into, template)


def _group(name: str, op: schemas.Overload, template: Template, is_neural: bool) -> str:
    bound = template.bind(template.dtype)
    state = torch.manual_seed(0).get_state()
    results = [item for item in template.sample.run(bound) if isinstance(item, torch.Tensor)]
    is_random = not torch.equal(state, torch.get_rng_state()) or "dropout" in name.split("_")[-1:]
    shares = [any(torch._C._is_alias_of(a, bound[b]) for b in template.inputs) for a in results]
    kinds = {str(item.type) for item in op._schema.arguments}
    is_indexed = any(item.name in ("index", "indices") for item in op._schema.arguments)
    tests = {
        "Foreach": name.startswith("_foreach_"),
        "Random": is_random and torch.Tag.nondeterministic_seeded in op.tags and not factorizes(op),
        "Linalg": name.startswith("linalg.") or factorizes(op) or name == "matrix_exp",
        "Fourier": name.startswith("fft.") or name.endswith("stft"),
        "Creation": not kinds & {"Tensor", "List[Tensor]"}
        or name.startswith("new_")
        or name.endswith("_like"),
        "Neural": is_neural,
        "View": bool(shares) and all(shares),
        "Special": torch.Tag.pointwise in op.tags or name.startswith("special."),
        "Reduction": torch.Tag.reduction in op.tags,
        "Shape": torch.Tag.view_copy in op.tags,
        "Indexing": is_indexed,
    }
    return next((group for group, holds in tests.items() if holds), "Other")


def operator_row(name: str, templates: list[Template], is_neural: bool) -> Row:
    """`templates` each call the operator. Most call nothing else."""
    singles = [template for template in templates if len(template.sample.calls) == 1]
    calls = [
        call
        for template in templates
        for call in template.sample.calls
        if schemas.row_name(call.op) == name
    ]
    op = calls[0].op
    row = Row(name, templates, _group(name, op, templates[0], is_neural))
    functions = {
        path: function
        for path, function in schemas.bindings(name).items()
        if all(_means_the_same(function, template) for template in singles)
    }
    row.member = "" in functions and all(
        call.op._schema.arguments[0].name == "self" for call in calls
    )
    row.module = next((path for path in functions if path), "")
    tags = {tag for template in templates for tag in template.tags()}
    in_place = [
        form
        for form in schemas.overloads_of(schemas.aten_name(op) + "_")
        if schemas.plain_form(form) is not form
    ]
    is_view = row.group == "View"
    traits = {
        "InPlace": row.member
        and not is_view
        and bool(in_place)
        and "" in schemas.bindings(name + "_"),
        "Out": bool(row.module and singles)
        and all(_has_out(functions[row.module], each) for each in singles),
        "BreaksGraph": bool(
            tags & {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
        ),
        "SeveralResults": any(
            len(call.results) > 1 or schemas.returns_list(call.op) for call in calls
        ),
        "ReturnsList": all(schemas.returns_list(call.op) for call in calls),
        "Uninitialised": schemas.is_uninitialised(op),
    }
    row.traits = [trait for trait, holds in traits.items() if holds]
    return row
