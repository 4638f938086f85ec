"""Runs a reproducer that was printed for a GPU on the simulator of `triton-sim`."""

import ast
import os
import sys
import tempfile
import types
from typing import NoReturn

from conformance_worker import triton_sim
from conformance_worker.protocol import UnavailableError
from conformance_worker.triton_sim import limits

from conformance_scripts.script import CudaToCpu

_CANNOT_JUDGE = 3


def rerun(path: str) -> NoReturn:
    """Starts the script again from its first line, and exits as it does."""
    try:
        triton_sim.install()
    except UnavailableError as error:
        _give_up(str(error))
    print("There is no GPU here, so this runs on a simulated H100.", file=sys.stderr)
    with open(path, "rb") as file:
        code = compile(_for_simulator(file.read()), path, "exec", dont_inherit=True)
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = path
    # What is compiled for the simulator must not reach the user's own cache.
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache
        try:
            exec(code, vars(module))
        except Exception as error:
            limits.hear(error)
            raise
        finally:
            log = limits.take_log()
            if log.refusal:
                _give_up(f"the simulator cannot run this: {log.refusal}")
    if log.illegal_access:
        raise AssertionError("the script caught what a GPU need not raise") from log.illegal_access
    sys.exit(0)


def _give_up(reason: str) -> NoReturn:
    print(reason, file=sys.stderr)
    sys.exit(_CANNOT_JUDGE)


def _for_simulator(source: str | bytes) -> ast.Module:
    tree = ast.parse(source)
    tree.body = [statement for statement in tree.body if not _chooses_device(statement)]
    # A reproducer that needs earlier cases holds each as the text of another reproducer.
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and f"from {__name__} import" in str(node.value):
            node.value = ast.unparse(_for_simulator(str(node.value)))
    moved: ast.Module = ast.fix_missing_locations(CudaToCpu().visit(tree))
    return moved


def _chooses_device(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return any(getattr(node, "module", "") == __name__ for node in ast.walk(statement))
    return ast.unparse(statement) == "torch.set_default_device('cuda')"
