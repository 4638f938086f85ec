"""The corpus has a shelf for each compiler: a folder of cases and reproducers, with an index."""

import csv
from dataclasses import dataclass
from pathlib import Path

from product import ROOT

# One row of an index. Beside the columns below it has a verdict for each release.
Bug = dict[str, str]
COLUMNS = ("name", "kind", "what", "upstream", "layer", "culprit", "symptom", "needs")


@dataclass(frozen=True)
class Shelf:
    backend: str
    title: str
    # What the releases are releases of.
    package: str
    # Whether `./dev target` installs it. Otherwise it is a part of PyTorch.
    has_target: bool = True

    @property
    def suite(self) -> str:
        return "bugs" if self.backend == "inductor" else f"bugs/{self.backend}"

    @property
    def folder(self) -> Path:
        return ROOT / "corpus" / self.suite

    def releases(self) -> list[str]:
        """The first is the one that the project installs."""
        with (self.folder / "index.csv").open() as file:
            return [column for column in next(csv.reader(file)) if column not in COLUMNS]

    def read(self) -> dict[str, Bug]:
        with (self.folder / "index.csv").open() as file:
            return {bug["name"]: bug for bug in csv.DictReader(file)}

    def write(self, bugs: dict[str, Bug]) -> None:
        columns = [COLUMNS[0], *self.releases(), *COLUMNS[1:]]
        with (self.folder / "index.csv").open("w") as file:
            writer = csv.DictWriter(file, columns, lineterminator="\n")
            writer.writeheader()
            writer.writerows(bugs[name] for name in sorted(bugs))


SHELVES = {
    shelf.backend: shelf
    for shelf in (
        Shelf("inductor", "torch.compile", "PyTorch", has_target=False),
        Shelf("triton-sim", "Inductor's Triton code", "PyTorch"),
        Shelf("export", "torch.export", "PyTorch", has_target=False),
        Shelf("aoti", "AOTInductor", "PyTorch", has_target=False),
        Shelf("onnx", "PyTorch's ONNX exporter", "onnxscript"),
        Shelf("tensorrt-passes", "Torch-TensorRT's lowering", "torch-tensorrt"),
        Shelf("openvino", "OpenVINO", "openvino"),
        Shelf("tvm", "TVM", "apache-tvm"),
        Shelf("executorch", "ExecuTorch", "executorch"),
        Shelf("iree", "IREE", "iree-base-compiler"),
    )
}
