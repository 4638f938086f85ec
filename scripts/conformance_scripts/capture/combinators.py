"""Records higher-order operators and transforms. See docs/higher-order.md.

Each helper is traced once, on tensors like those that it will get. The construct then runs
unrecorded, to give the script its results.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils import _pytree as pytree

from conformance_scripts.capture.code import Statement, Variable, tensors_in
from conformance_scripts.capture.tracer import Tracer

Function = Callable[..., Any]


def _leaves(tree: Any) -> list[Any]:
    return list(pytree.tree_flatten(tree)[0])


class Combinators:
    """A method takes the real function and then its arguments."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer

    def cond(self, _: Function, pred: Any, true_fn: Any, false_fn: Any, operands: Any = ()) -> Any:
        if not isinstance(pred, torch.Tensor):
            return (true_fn if pred else false_fn)(*operands)
        helpers = [self._helper(branch, operands) for branch in (true_fn, false_fn)]
        arguments = [pred, *helpers, *tensors_in(operands)]
        return self._add("cond", arguments, lambda: (true_fn if pred else false_fn)(*operands))

    def while_loop(self, _: Function, cond_fn: Any, body_fn: Any, carried_inputs: Any) -> Any:
        def loop() -> Any:
            carried = pytree.tree_map(torch.clone, carried_inputs)
            while cond_fn(*carried):
                carried = body_fn(*carried)
            return carried

        passed = self._tensors("while_loop", carried_inputs)
        helpers = [self._helper(part, carried_inputs) for part in (cond_fn, body_fn)]
        return self._add("while_loop", [*helpers, *passed], loop)

    def scan(self, _: Function, combine_fn: Any, init: Any, xs: Any, **options: Any) -> Any:
        dim, step = options.get("dim", 0), -1 if options.get("reverse") else 1

        def loop() -> Any:
            carry, rows = init, []
            for item in xs.unbind(dim)[::step]:
                carry, row = combine_fn(carry, item)
                rows.append(row)
            return carry, torch.stack(rows[::step]).movedim(0, dim)

        self._expect(torch.is_tensor(init) and torch.is_tensor(xs), "a scan of several tensors")
        helper = self._helper(combine_fn, (init, xs), axes=[None, dim])
        return self._add("scan", [helper, init, xs], loop, options)

    def associative_scan(
        self, _: Function, combine_fn: Any, xs: Any, dim: int, **options: Any
    ) -> Any:
        passed, structure = pytree.tree_flatten(xs)
        step = -1 if options.get("reverse") else 1

        def loop() -> Any:
            totals: list[Any] = []
            for items in zip(*(each.unbind(dim)[::step] for each in passed), strict=True):
                item = pytree.tree_unflatten(list(items), structure)
                totals.append(combine_fn(totals[-1], item) if totals else item)
            return pytree.tree_map(lambda *rows: torch.stack(rows, dim), *totals[::step])

        helper = self._helper(combine_fn, (xs, xs), axes=[dim] * 2 * len(passed))
        return self._add("associative_scan", [helper, *passed], loop, {"dim": dim} | options)

    def map(self, _: Function, f: Any, xs: Any, *args: Any) -> Any:
        def loop() -> Any:
            return pytree.tree_map(lambda *rows: torch.stack(rows), *(f(x, *args) for x in xs))

        self._expect(torch.is_tensor(xs), "a map over several tensors")
        further = tensors_in(args)
        helper = self._helper(f, (xs, *args), axes=[0, *[None] * len(further)])
        return self._add("map", [helper, xs, *further], loop)

    def flex_attention(
        self, real: Function, query: Any, key: Any, value: Any, score_mod: Any = None, **rest: Any
    ) -> Any:
        options = {name: given for name, given in rest.items() if given not in (None, False)}
        self._expect(options.keys() <= {"scale"}, f"flex_attention with {', '.join(options)}")
        with self._tracer.paused():
            places = [query.new_zeros(()), *(query.new_zeros((), dtype=int) for _ in range(4))]
        helper = self._helper(score_mod or (lambda score, *_: score), places)
        run = functools.partial(real, query, key, value, score_mod, **rest)
        return self._add("flex_attention", [helper, query, key, value], run, options)

    def vmap(self, mapped: Function, func: Any, settings: dict[str, Any], *args: Any) -> Any:
        """`mapped` is what the real one made of `func` and its `settings`."""
        leaves, structure = pytree.tree_flatten(args)
        in_dims = settings.get("in_dims", 0)
        every = pytree._broadcast_to_and_flatten(
            tuple(in_dims) if isinstance(in_dims, list) else in_dims, structure
        )
        axes = [axis for axis, leaf in zip(every, leaves, strict=True) if torch.is_tensor(leaf)]
        options = {name: settings.get(name) for name in ("out_dims", "chunk_size")}
        self._expect(not isinstance(options["out_dims"], tuple), "vmap with several out_dims")
        self._expect(settings.get("randomness", "error") == "error", "vmap with randomness")
        arguments = [self._helper(func, args, axes), *tensors_in(args)]
        return self._add("vmap", arguments, lambda: mapped(*args), {"in_dims": axes} | options)

    def derivative(
        self, name: str, derived: Function, func: Any, settings: dict[str, Any], *args: Any
    ) -> Any:
        """`grad`, `jacrev` or `jacfwd`, likewise."""
        self._expect(not settings.get("has_aux"), f"{name} with has_aux")
        positions = _leaves(settings.get("argnums", 0))
        chosen = [args[position] for position in positions]

        def of_chosen(*values: Any) -> Any:
            given = dict(zip(positions, values, strict=True))
            return func(*(given.get(position, arg) for position, arg in enumerate(args)))

        passed = self._tensors(name, chosen)
        self._expect(name == "grad" or len(passed) == 1, "a Jacobian for several tensors")
        return self._add(name, [self._helper(of_chosen, chosen), *passed], lambda: derived(*args))

    def jvp(self, real: Function, func: Any, primals: Any, tangents: Any) -> Any:
        arguments = [self._helper(func, primals), *self._tensors("jvp", (primals, tangents))]
        return self._add("jvp", arguments, lambda: real(func, primals, tangents))

    def vjp(self, real: Function, func: Any, *primals: Any) -> Any:
        def pullback(cotangent: Any) -> Any:
            def run() -> Any:
                result, pull = real(func, *primals)
                return result, pull(cotangent)

            self._expect(torch.is_tensor(cotangent), "vjp of several results")
            passed = self._tensors("vjp", primals)
            return self._add("vjp", [self._helper(func, primals), *passed, cotangent], run)[1]

        return func(*primals), pullback

    def gradients(
        self, real: Function, outputs: Any, inputs: Any, grad_outputs: Any = None, **options: Any
    ) -> Any:
        results, cotangents = _leaves(outputs), _leaves(grad_outputs) or [None]
        self._expect(len(results) == 1, "the gradient of several results inside its function")
        self._expect(not options.get("is_grads_batched"), "a batch of gradients")
        run = functools.partial(real, outputs, inputs, grad_outputs, **options)
        keywords = {"create_graph": options.get("create_graph")}
        return self._add("gradients", [*results, *cotangents, *_leaves(inputs)], run, keywords)

    def _expect(self, holds: bool, what: str) -> None:
        if not holds:
            self._tracer.guard.refuse(f"a program cannot hold {what}")

    def _tensors(self, name: str, tree: Any) -> list[torch.Tensor]:
        leaves = _leaves(tree)
        self._expect(all(map(torch.is_tensor, leaves)), f"{name} over anything but tensors")
        return leaves

    def _helper(self, function: Function, args: Any, axes: Sequence[int | None] = ()) -> Variable:
        """Its parameters are the tensors among `args`, or their first slices along `axes`."""
        tracer, remaining = self._tracer, iter(axes)

        def example(tensor: torch.Tensor) -> torch.Tensor:
            axis = next(remaining, None)
            return tensor.view_as(tensor) if axis is None else tensor.select(axis, 0)

        with tracer.paused():
            examples = pytree.tree_map_only(torch.Tensor, example, tuple(args))
            outer = [each for each in tracer.writer.tensors() if not each.is_inference()]
            versions = [tensor._version for tensor in outer]
        parameters = [leaf for leaf in _leaves(examples) if torch.is_tensor(leaf)]
        definition = tracer.helper(parameters, lambda: _leaves(function(*examples)))
        with tracer.paused():
            is_pure = versions == [tensor._version for tensor in outer]
        self._expect(is_pure, "a helper that writes to a tensor from outside it")
        return Variable((definition.results[0],))

    def _add(
        self, name: str, arguments: list[Any], run: Callable[[], Any], options: Any = None
    ) -> Any:
        tracer = self._tracer
        keywords = {key: value for key, value in (options or {}).items() if value is not None}
        with tracer.paused():
            results = run()
            with tracer.guard.own_work():
                statement = Statement(f"py.{name}", arguments, keywords)
                tracer.writer.add_construct(statement, self._tensors(name, results))
        # Its helpers were traced on one example, and a compiler may see more in the script.
        tracer.guard.departs = True
        return results
