"""A script as far as it has been reduced: its source, and what is done to its model."""

import ast
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

# The script's own name among a draft's sources.
MAIN = ""


class Line(NamedTuple):
    """In the user's own files, as they were before any edit."""

    file: str
    number: int


@dataclass
class Layer:
    """A module of the model that has been seen to run."""

    path: str
    # Equal for layers of one class that were given tensors of the same sizes.
    kind: str
    # In its weights and its arguments.
    elements: int
    # Whether its first argument could stand in for its result.
    keeps_shape: bool
    # Whether the draft has the source of its class.
    is_own: bool
    called_at: Line

    def is_inside(self, path: str) -> bool:
        return self.path != path and (not path or self.path.startswith(path + "."))


@dataclass
class Draft:
    # The file's name, for people.
    name: str
    # By their paths below the folder that they are imported from.
    sources: dict[str, ast.Module]
    arguments: list[str] = field(default_factory=list)
    # Where to import from what is the user's and could not be taken along.
    folder: str | None = None
    # The installed modules that the user's script loads.
    imports: list[str] = field(default_factory=list)
    # What the user's script does to files and with programs, which is all that a draft may do.
    effects: list[str] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    # The layer in which the values were first seen to part.
    suspect: str = ""
    # The one layer that is compiled, if not the whole model is.
    only: str = ""
    # If that runs alone and smaller: the divisor of its sizes, and the largest size.
    cut: list[int] | None = None
    skipped: list[str] = field(default_factory=list)

    def nodes(self) -> list[ast.AST]:
        return [node for source in self.sources.values() for node in ast.walk(source)]

    def layer(self, path: str) -> Layer | None:
        return next((layer for layer in self.layers if layer.path == path), None)

    def dumps(self) -> str:
        sources = {
            name: (ast.unparse(source), list(map(origin, statements(source))))
            for name, source in self.sources.items()
        }
        return json.dumps(asdict(replace(self, sources={})) | {"sources": sources})

    @staticmethod
    def loads(text: str) -> "Draft":
        fields = json.loads(text)
        for name, (source, lines) in fields["sources"].items():
            tree = fields["sources"][name] = ast.parse(source)
            for statement, line in zip(statements(tree), lines, strict=True):
                set_origin(statement, line and Line(*line))
        layers = [Layer(**at | {"called_at": Line(*at["called_at"])}) for at in fields["layers"]]
        return Draft(**fields | {"layers": layers})


def origin(statement: ast.stmt) -> Line | None:
    return getattr(statement, "origin", None)


def set_origin(statement: ast.stmt, line: Line | None) -> None:
    vars(statement)["origin"] = line


def statements(tree: ast.AST) -> list[ast.stmt]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]


def blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """Those that belong to the node itself."""
    for _, value in ast.iter_fields(node):
        items: list[Any] = value if isinstance(value, list) else []
        if items and isinstance(items[0], ast.stmt):
            yield items
        for item in items:
            if isinstance(item, ast.ExceptHandler | ast.match_case):
                yield item.body


def mentions_compile(node: ast.AST) -> bool:
    return any(word in ast.unparse(node) for word in ("compile", "export"))
