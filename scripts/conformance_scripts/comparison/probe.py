"""Prints the lines that make a script show one of its differences from eager, by itself."""

from conformance_scripts.comparison.differences import Difference

_PROBE = '''\
import functools
import inspect
import os
import pickle
import random
import subprocess
import sys
import tempfile

import torch._inductor.config

# The script below runs twice. This is set in the run that stays in eager.
EAGER_FILE = os.environ.get("EAGER_FILE")
# Under -O, a compiled call inside an assertion would not be made at all.
PAST_ASSERTIONS = """
import ast, os, sys
del sys.argv[0]
__file__, sys.path[:0] = sys.argv[0], [os.path.dirname(sys.argv[0])]
class Lenient(ast.NodeTransformer):
    def visit_Assert(self, node):
        return ast.copy_location(ast.Expr(node.test), node)
exec(compile(Lenient().visit(ast.parse(open(__file__, "rb").read())), __file__, "exec"))
"""
torch._inductor.config.fallback_random = True
torch.manual_seed(0)
random.seed(0)
if "numpy" in sys.modules:
    sys.modules["numpy"].random.seed(0)


def hold_to_eager(value):
    if EAGER_FILE:
        with open(EAGER_FILE, "wb") as file:
            pickle.dump(value, file)
        os._exit(0)
    with tempfile.NamedTemporaryFile() as file:
        eager_run = [sys.executable, "-c", PAST_ASSERTIONS, __file__]
        subprocess.run(eager_run, env=os.environ | {{"EAGER_FILE": file.name}}, check=True)
        eager = pickle.load(file)
    same = {same}
    if not same:
        print(f"AssertionError: compiled gives {{value}}, and eager {{eager}}", file=sys.stderr)
    os._exit(0 if same else 1)


class Steps:
    """Counts the script's compiled calls and backward passes."""

    count, busy, previous, gradient = 0, False, None, None

    @staticmethod
    def watch(function, run):
        def step(*args, **kwargs):
            if Steps.busy:
                return run(*args, **kwargs)
            index, previous = Steps.count, Steps.previous
            Steps.count, Steps.busy = index + 1, True
{before}            try:
                result = run(*args, **kwargs)
            except Exception as error:
                if index == {step}:
                    hold_to_eager(repr(error))
                raise
            finally:
                Steps.busy = False
            if index == {step}:
                try:
                    value = {probe}
                except (LookupError, AttributeError, RuntimeError):
                    value = "nothing"
                hold_to_eager(value)
            Steps.previous = previous if function is None else result
            return result

        return functools.wraps(function if inspect.isroutine(function) else run)(step)


def compile_and_watch(function=None, **keywords):
    if function is None:
        return functools.partial(compile_and_watch, **keywords)
    if keywords.get("disable") or sys._getframe(1).f_globals["__name__"].startswith("torch._"):
        return unwatched_compile(function, **keywords)
    compiled = unwatched_compile(function, **keywords)
    if not isinstance(function, torch.nn.Module):
        return Steps.watch(function, function if EAGER_FILE else compiled)
    compiled.forward = Steps.watch(function, function.__call__ if EAGER_FILE else compiled.forward)
    return compiled


unwatched_compile, torch.compile = torch.compile, compile_and_watch
torch.autograd.backward = Steps.watch(None, torch.autograd.backward)
torch.autograd.grad = Steps.watch(None, torch.autograd.grad)
'''

_EXPORT_HOOK = '''

def export_and_watch(mod, args=(), kwargs=None, *, export=torch.export.export, **options):
    """Also compiles the program, and calls it on a copy of the example inputs."""
    import copy

    if Steps.busy:
        return export(mod, args, kwargs, **options)
    Steps.busy = True
    try:
        program = export(mod, args, kwargs, **options)
    finally:
        Steps.busy = False
    module, args, kwargs = copy.deepcopy((mod if EAGER_FILE else program.module(), args, kwargs))
    dynamic = True if options.get("dynamic_shapes") else None
    run = module if EAGER_FILE else unwatched_compile(module, dynamic=dynamic)
    with torch.random.fork_rng(devices=[]):
        Steps.watch(module.state_dict(keep_vars=True), run)(*args, **kwargs or {})
    return program


torch.export.export = export_and_watch
'''

_GRADIENT_HOOK = """\
            if index == {step}:
                {path}.register_hook(lambda gradient: setattr(Steps, "gradient", gradient))
"""


def print_probe(step: int, difference: Difference, exports: bool) -> str:
    """After these lines, the script exits with 1 if the difference is there, and else with 0."""
    key = difference.gradient
    probe = '"no error"' if difference.probe == "error" else difference.probe
    same = "repr(value) == repr(eager)"
    if difference.tolerance:
        same += (
            f" or (type(value) is type(eager) and abs(value - eager) <= {difference.tolerance:.3g})"
        )
    return _PROBE.format(
        step=step,
        probe=probe.replace("gradient", "Steps.gradient", 1) if key else probe,
        same=same,
        before=_GRADIENT_HOOK.format(step=key.step, path=key.place.path) if key else "",
    ) + (_EXPORT_HOOK if exports else "")
