"""Decides whether rounding can explain how a step's results differ from eager's."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from conformance_scripts.comparison.bounds import Comparison, Selection, last_place, rough_bound
from conformance_scripts.comparison.kernels import SINGLE
from conformance_scripts.comparison.replay import Replay
from conformance_scripts.comparison.tape import Tape
from conformance_scripts.comparison.tensors import is_inexact

# The most replays with errors. Each can only widen a bound, so they end once all lies within it.
_MAX_TRIALS = 32
_MAX_HEAVY_TRIALS = 12
# A result of more elements than this is sieved first, in at most so many trials.
_SMALL = 1 << 17
_MAX_SIEVINGS = 4
_TYPICAL_COUNT = 1 << 14


class Pair(NamedTuple):
    """Gives a result as each run has it. They are fetched for each use, and so take no memory."""

    eager: Callable[[], torch.Tensor]
    compiled: Callable[[], torch.Tensor]

    def flat(self) -> tuple[torch.Tensor, torch.Tensor]:
        return self.eager().flatten(), self.compiled().flatten()


def settle(
    pairs: dict[Any, Pair], tape: Tape, progress: Callable[[], None]
) -> dict[Any, Comparison]:
    """Widens each bound until its result lies within it, or as far as rounding can."""
    replay = Replay(tape)
    selections = _select(pairs, replay, progress)
    comparisons = {
        key: Comparison(*pair.flat(), selections.get(key)) for key, pair in pairs.items()
    }
    pending = {key for key, comparison in comparisons.items() if not comparison.is_settled()}
    replayed = set()

    def centre(key: Any, precise: torch.Tensor) -> None:
        comparisons[key].centre_on(precise.clone())
        replayed.add(key)

    replay.run(pending, centre, with_errors=False)
    for key in pending - replayed if replay.is_whole else pending:
        comparisons[key].admit_unknown_rounding(replay.epsilon)
    for _ in range(_MAX_HEAVY_TRIALS if replay.is_heavy else _MAX_TRIALS):
        if not (replayed := {key for key in replayed if not comparisons[key].is_settled()}):
            break
        progress()
        if not replay.run(replayed, lambda key, trial: comparisons[key].admit(trial), True):
            for key in replayed:
                comparisons[key].admit_anything()
            break
    return comparisons


def _select(
    pairs: dict[Any, Pair], replay: Replay, progress: Callable[[], None]
) -> dict[Any, Selection]:
    sieves = {key: _Sieve(pair) for key, pair in pairs.items() if pair.compiled().numel() > _SMALL}
    for _ in range(_MAX_SIEVINGS):
        if not (coarse := {key for key, sieve in sieves.items() if sieve.wants_trial}):
            break
        progress()
        replay.run(coarse, lambda key, trial: sieves[key].admit(trial), with_errors=True)
    for sieve in sieves.values():
        if not (sieve.was_tried and replay.is_whole):
            sieve.admit_unknown_rounding(replay.epsilon)
    return {key: sieve.selection() for key, sieve in sieves.items()}


class _Sieve:
    """Clears the elements of a large result that lie about as near to eager's as some trial does.

    That takes a byte for each, where a Comparison takes forty.
    """

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        eager, compiled = pair.flat()
        self._dtype = eager.dtype
        self._room = max(_SMALL // 4, len(eager) // 32)
        self._open = eager != compiled
        self.was_tried = False
        self._clear(lambda values: last_place(values, self._dtype))
        self.wants_trial = self._open_count > self._room

    @property
    def _open_count(self) -> int:
        return int(self._open.count_nonzero())

    def admit(self, trial: torch.Tensor) -> None:
        before = self._open_count
        self._clear(lambda eager: (trial - eager).abs().nan_to_num_(0, 0, 0).mul_(2))
        # What a trial hardly thins out is wrong throughout, and any part of it will show that.
        self.wants_trial = self._room < self._open_count < 0.9 * before
        self.was_tried = True

    def admit_unknown_rounding(self, epsilon: float) -> None:
        if self._open_count > self._room:
            self._clear(lambda eager: rough_bound(eager, epsilon))

    def selection(self) -> Selection:
        """The worst of what is left, and an even sample of all."""
        chosen = self._open.nonzero().flatten()
        if left_out := max(0, len(chosen) - self._room):
            eager, compiled = (SINGLE.widened(values[chosen]) for values in self._pair.flat())
            gaps = (compiled - eager).abs() if is_inexact(self._dtype) else chosen
            chosen = chosen[gaps.topk(self._room, sorted=False).indices]
        size = len(self._open)
        stride = size // _TYPICAL_COUNT | 1
        positions = torch.cat([chosen, torch.arange(0, size, stride, device="cpu")]).unique()
        return Selection(positions, positions % stride == 0, left_out / size)

    def _clear(self, bound: Callable[[torch.Tensor], torch.Tensor]) -> None:
        if is_inexact(self._dtype):
            eager, compiled = map(SINGLE.widened, self._pair.flat())
            is_near = (compiled - eager).abs() <= bound(eager)
            self._open &= ~(is_near | (compiled.isnan() & eager.isnan()))
