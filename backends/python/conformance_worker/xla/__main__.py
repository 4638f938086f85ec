"""`python -m conformance_worker.xla COMMAND...`, where the command starts the embedded compiler."""

import os
import sys

from conformance_worker.protocol import Backend, UnavailableError, serve


def start(_name: str, options: dict[str, str]) -> Backend:
    os.environ["JAX_PLATFORMS"] = "cpu"
    try:
        import jax  # noqa: F401
    except ImportError as error:
        raise UnavailableError(
            f"jax is optional, and {sys.executable} lacks it ({error}). "
            "`./dev jax` installs it, or --python names a Python that has it"
        ) from error
    from conformance_worker.xla.backend import Xla

    return Xla(sys.argv[1:], options)


if __name__ == "__main__":
    sys.exit(serve(start))
