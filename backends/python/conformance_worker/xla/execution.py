from typing import Any

import jax
import jax.extend
import numpy as np

jax.config.update("jax_enable_x64", True)


def execute(module: str, inputs: list[Any]) -> list[Any]:
    client = jax.extend.backend.get_backend("cpu")
    # These are JAX's own options. Without them XLA's minimum and maximum may drop a NaN.
    options = jax.extend.backend.get_compile_options(1, 1)
    executable = client.compile_and_load(module, client.devices()[:1], options)
    return [np.asarray(output) for output in executable.execute(list(map(jax.device_put, inputs)))]
