"""Runs the script with nothing compiled."""

import math
from typing import Any

import torch
from conformance_worker.protocol import Json

from conformance_scripts.channel import Channel
from conformance_scripts.comparison.observer import Observer
from conformance_scripts.comparison.reach import Values
from conformance_scripts.comparison.record import Step
from conformance_scripts.comparison.tensors import is_dense, is_transformed
from conformance_scripts.script import Ending, Script
from conformance_scripts.stand_in import CompiledModule

_GIBIBYTE = 1 << 30


class EagerRun(Observer):
    def run_script(self) -> Ending | None:
        self.install()
        torch.cond = _branch
        # An assertion may well be about the compiler, such as that it has compiled a graph.
        return self.script.run(excuse_assertions=lambda: not self.is_in_step)

    def compile(self, model: Any, keywords: dict[str, Any]) -> Any:
        return model

    def stand_in(self, module: torch.nn.Module, compiled: Any) -> torch.nn.Module:
        return CompiledModule(module, module.__call__)

    def exported(self, module: torch.nn.Module, program: Any) -> torch.nn.Module:
        return module


class FirstRun(EagerRun):
    """Finds out how the script ends in eager, and whether it can be judged at all."""

    def __init__(self, script: Script, request: Json, channel: Channel) -> None:
        super().__init__(script, channel)
        self._seconds = request["seconds"]
        self._max_weight_bytes = request["max_weight_bytes"]
        self._called = False
        self._raising: list[int] = []
        self._elements = 0

    def run(self) -> Json:
        def give_up(ending: Ending) -> None:
            self.channel.finish(self._reply(ending) | {"hangs": True})

        self.script.watch(self._seconds, give_up)
        return self._reply(self.run_script())

    def begin(self, step: Step, given: Values) -> None:
        self._called |= step.is_call
        if (weights := _weight_bytes(given)) > self._max_weight_bytes:
            # The advice inverts `eager_request` of campaign/scripts/request.cpp.
            limit, size = self._max_weight_bytes / _GIBIBYTE, weights / _GIBIBYTE
            error = (
                f"{self.script.here()}: the model has {size:.3g} GiB of weights, and the limit is "
                f"{limit:.3g} GiB; --memory {math.ceil(6 * size + 2)}G raises it enough"
            )
            self.channel.finish({"error": error})

    def end(self, step: Step, left: Values, error: Exception | None) -> None:
        if error is not None:
            self._raising.append(step.index)
        self._elements = max(self._elements, sum(tensor.numel() for tensor in _dense(left)))

    def _reply(self, ending: Ending | None) -> Json:
        script = self.script
        if not self._called:
            return {"error": script.why_no_call(ending, self.compiled_anything)}
        reply: Json = {
            "steps": self.step_count,
            "raising": self._raising,
            "excused": script.excused,
            "elements": self._elements,
            "notes": script.notes,
        }
        if ending is not None:
            reply |= {"stop": script.describe(ending), "lines": self.lines_at(ending)}
        return reply


def _weight_bytes(values: Values) -> int:
    """In training, each weight comes with a gradient and an optimizer's two moments."""

    def total(tensors: list[torch.Tensor]) -> int:
        storages = (tensor.untyped_storage() for tensor in tensors)
        return sum({storage.data_ptr(): storage.nbytes() for storage in storages}.values())

    tensors = _dense(values)
    parameters = [tensor for tensor in tensors if isinstance(tensor, torch.nn.Parameter)]
    return max(total(parameters), total(tensors) // 5)


def _dense(values: Values) -> list[torch.Tensor]:
    return [v for v in values.values() if isinstance(v, torch.Tensor) and is_dense(v)]


def _branch(pred: Any, true_fn: Any, false_fn: Any, operands: Any = ()) -> Any:
    """What torch.cond means. PyTorch's own runs Dynamo, which is under test."""
    if isinstance(pred, torch.Tensor) and is_transformed(pred):
        return torch._higher_order_ops.cond(pred, true_fn, false_fn, operands)
    return (true_fn if pred else false_fn)(*operands)
