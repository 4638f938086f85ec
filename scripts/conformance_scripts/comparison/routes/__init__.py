"""The ways in which a script's functions reach a back end."""

import abc
import contextlib
from collections.abc import Callable
from typing import Any

from conformance_worker import exported
from conformance_worker.protocol import Json


class Route(abc.ABC):
    # Its back end's promises that are not made, and what else `needs` knows that it cannot do.
    unpromised: frozenset[str] = frozenset()
    # It has random numbers of its own, which it can be told to do without.
    can_spare_draws = False

    @abc.abstractmethod
    def configured(self, spare_draws: bool) -> contextlib.AbstractContextManager[Any]:
        """What the whole script runs in."""

    @abc.abstractmethod
    def compile(self, model: Any, keywords: dict[str, Any]) -> Any:
        """In place of torch.compile, with the script's arguments to that."""

    @abc.abstractmethod
    def for_graphs(self, keywords: dict[str, Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
        """A back end for Dynamo's graphs that compiles them alike, and the other arguments."""

    @abc.abstractmethod
    def refusal_after(self, error: Exception | None) -> str | None:
        """Why the back end has declined the step that has just ended so, if it has."""

    def idleness(self) -> Json:
        """What the reply must say of a script that has ended well, if nothing was compiled."""
        return {}


def route_for(request: Json) -> Route:
    if request["backend"] in exported.NAMES:
        from conformance_scripts.comparison.routes.export import ThroughExport

        return ThroughExport(request)
    from conformance_scripts.comparison.routes.dynamo import ThroughDynamo

    return ThroughDynamo(request)
