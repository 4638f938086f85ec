"""What a back end of torch.compile says of itself."""

from collections.abc import Callable, Iterable
from typing import Any

from conformance_worker import switches, triton_sim, tunables, vector_isa
from conformance_worker.protocol import Json, UsageError

_DYNAMO_ALONE = "dynamo:eager"
_PYTORCH_LAYERS = (_DYNAMO_ALONE, "aot_eager", "inductor")

_PROMISES = ("gradients", "input_writes", "aliases", "strides", "errors", "dynamic_sizes", "state")


def _is_names(value: Any) -> bool:
    is_collection = isinstance(value, list | tuple | set | frozenset)
    return is_collection and all(isinstance(name, str) for name in value)


def _is_texts(value: Any) -> bool:
    return isinstance(value, dict) and _is_names([*value, *value.values()])


def _is_promises(value: Any) -> bool:
    return isinstance(value, dict) and all(
        name in _PROMISES and isinstance(kept, bool) for name, kept in value.items()
    )


def _is_parts(value: Any) -> bool:
    kinds = {"name": str, "source": str, "broad": bool}

    def is_part(part: Any) -> bool:
        if not isinstance(part, dict):
            return isinstance(part, str)
        return "name" in part and all(type(part[key]) is kinds.get(key) for key in part)

    return isinstance(value, list | tuple) and all(map(is_part, value))


_Rule = tuple[Callable[[Any], bool], str]
_NAMES: _Rule = (_is_names, "a list of strings")
_TEXT: _Rule = (lambda value: isinstance(value, str), "a string")
_TEXTS: _Rule = (_is_texts, "a dict of strings")
_RULES: dict[str, _Rule] = {
    "promises": (_is_promises, f"a dict with True or False for any of {', '.join(_PROMISES)}"),
    "operators": _NAMES,
    "dtypes": _NAMES,
    "shares_gradient_formulas": (lambda value: isinstance(value, bool), "True or False"),
    "layers": (lambda value: isinstance(value, list | tuple) and _is_names(value), _NAMES[1]),
    "control": _TEXT,
    "options": _NAMES,
    "parts": (_is_parts, "a list of names, or of dicts with a name, a source and broad"),
    "environment": _TEXTS,
    "release": _TEXT,
    "time_limit": (
        lambda value: type(value) in (int, float) and 0 < value < float("inf"),
        "a number of seconds above 0",
    ),
    "reports": (
        lambda value: _is_texts(value) and value.keys() <= {"tracker", "remark"},
        "a dict with a string for tracker or remark",
    ),
    "reproducer_variables": _TEXTS,
}


def is_pytorch(name: str) -> bool:
    return _argument(name) in map(_argument, _PYTORCH_LAYERS)


def own_declaration(name: str, function: object) -> Json:
    """The function's attribute `conformance`, checked and fit for JSON."""
    own = getattr(function, "conformance", {})
    if not isinstance(own, dict):
        raise UsageError(f"{name}: its attribute 'conformance' must be a dict")
    own = dict(own)
    for key, value in own.items():
        if key not in _RULES:
            raise UsageError(f"{name} declares {key!r}; it can declare {', '.join(_RULES)}")
        # `torch.float32` and `torch.ops.aten.add.Tensor` print as their names.
        if key in ("operators", "dtypes") and _is_collection(value):
            value = own[key] = sorted(map(_name_of, value))
        is_valid, expected = _RULES[key]
        if not is_valid(value):
            raise UsageError(f"{name}: conformance[{key!r}] must be {expected}, not {value!r}")
    return own


def declare(name: str, environment: dict[str, str], own: Json, options: Iterable[str]) -> Json:
    """`own` is a vendor's declaration, and `options` are those of its own that it was given."""
    layers = layers_of(name, own)
    control = own.get("control", "" if is_pytorch(name) else _DYNAMO_ALONE)
    if "control" in own and control not in layers[:-1]:
        raise UsageError(f"{name}: its control must be one of {', '.join(layers[:-1])}")
    is_vectorized = environment.get("vector ISA", vector_isa.SCALAR) != vector_isa.SCALAR
    return {
        "release": f"torch {environment['torch']}",
        "shares_gradient_formulas": True,
        # A pool of compilers imports PyTorch again. And this worker has shown that vector code
        # builds, which Inductor takes long to show.
        "reproducer_variables": {"TORCHINDUCTOR_COMPILE_THREADS": "1"}
        | ({"TORCHINDUCTOR_VEC_ISA_OK": "1"} if is_vectorized else {}),
        **{key: value for key, value in own.items() if key != "parts"},
        "environment": own.get("environment", {}) | environment,
        "layers": layers,
        "control": control,
        "options": [*switches.option_patterns(_argument(name)), *own.get("options", ())],
        "switches": tunables.of_layers(layers),
        "answers": ["coverage", "parts", "scripts", "versions"],
        "reports": {
            "torch_compile": {layer: _argument(layer) for layer in layers},
            "settings": switches.setting_names(_argument(name)) | dict.fromkeys(options, "options"),
            "tracker": "pytorch" if is_pytorch(name) else "",
            **own.get("reports", {}),
        },
    }


def layers_of(name: str, own: Json) -> list[str]:
    if is_pytorch(name):
        depth = [_argument(layer) for layer in _PYTORCH_LAYERS].index(_argument(name))
        return [*_PYTORCH_LAYERS[:depth], name]
    below = dict.fromkeys([_DYNAMO_ALONE, *own.get("layers", ())])
    for layer in below:
        if not (is_pytorch(layer) or layer.startswith("dynamo:")):
            raise UsageError(
                f"{name}: its layer '{layer}' must be a back end of torch.compile, written as for"
                " --backend: aot_eager or dynamo:MODULE:FUNCTION, say"
            )
    return [*(layer for layer in below if layer != name), name]


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _name_of(item: Any) -> str:
    text = str(item)
    return getattr(item, "__name__", text) if text.startswith("<") else text


def _argument(name: str) -> str:
    return "inductor" if name == triton_sim.NAME else name.removeprefix("dynamo:")
