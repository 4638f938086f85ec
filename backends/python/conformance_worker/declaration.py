"""What a back end of torch.compile says of itself."""

from conformance_worker import switches, vector_isa
from conformance_worker.protocol import Json

_DYNAMO_ALONE = "dynamo:eager"
_PYTORCH_LAYERS = (_DYNAMO_ALONE, "aot_eager", "inductor")


def declare(name: str, environment: dict[str, str]) -> Json:
    own = [_argument(layer) for layer in _PYTORCH_LAYERS]
    is_pytorch = _argument(name) in own
    below = _PYTORCH_LAYERS[: own.index(_argument(name))] if is_pytorch else [_DYNAMO_ALONE]
    layers = [*below, name]
    is_vectorized = environment.get("vector ISA", vector_isa.SCALAR) != vector_isa.SCALAR
    return {
        "environment": environment,
        "release": f"torch {environment['torch']}",
        "layers": layers,
        "control": "" if is_pytorch else _DYNAMO_ALONE,
        "shares_gradient_formulas": True,
        "options": switches.option_patterns(),
        "answers": ["coverage", "scripts", "versions"],
        "reports": {
            "torch_compile": {layer: _argument(layer) for layer in layers},
            "settings": switches.setting_names(),
            "tracker": "pytorch" if is_pytorch else "",
        },
        # This worker has shown that vector code builds, which Inductor takes long to show again.
        "reproducer_variables": {"TORCHINDUCTOR_VEC_ISA_OK": "1"} if is_vectorized else {},
    }


def _argument(name: str) -> str:
    return name.removeprefix("dynamo:")
