"""Rewrites program/derived_rows.inc and generators/recorded/. See docs/generating.md."""

import collections
import warnings
from pathlib import Path

import torch

from derive import output, schemas, sources
from derive.derivation import Derivation

ROOT = Path(__file__).resolve().parents[2]


def _write(path: str, lines: list[str]) -> None:
    """An unchanged file is left alone, so that nothing is compiled again."""
    file, text = ROOT / path, "".join(dict.fromkeys(lines))
    if not file.exists() or file.read_text() != text:
        file.write_text(text)


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    derivation = Derivation()
    found = [(entry, derivation.add(entry)) for entry in sources.operators()]
    for source in (sources.layers, sources.optimizers, sources.patterns, sources.rewrites):
        for entry in source():
            derivation.add(entry)
    operators, compositions = derivation.rows()
    reach = []
    for entry, way in found:
        kind = "complex" if any(dtype.is_complex for dtype in entry.dtypes) else "real"
        reach.append(f"{entry.title}\t{kind}\t{derivation.reach(entry, way)}\n")
    rows = operators + compositions
    by_name = {row.name: row for row in operators}
    ops = {call.op for row in rows for each in row.templates for call in each.sample.calls}

    heading = f"// Written by tools/derive from PyTorch {torch.__version__}.\n"
    _write("program/derived_rows.inc", [heading, *map(output.row_line, rows)])
    _write(
        "generators/recorded/samples.tsv",
        [output.sample_line(row.name, each) for row in rows for each in row.templates],
    )
    _write(
        "generators/recorded/signatures.tsv",
        sorted(
            output.signature_line(op, by_name[schemas.row_name(op)], derivation.seen[op])
            for op in ops
        ),
    )
    _write("generators/recorded/opinfo.tsv", sorted(reach))

    counts = collections.Counter(line.split("\t")[2] for line in reach)
    print(f"{len(operators)} operators and {len(compositions)} compositions")
    print(f"Of OpInfo's {len(reach)} entries, {counts['operator']} are operators, ", end="")
    print(f"{counts['composition']} are compositions, and these are missing:")
    print("".join(line for line in sorted(reach) if "\tmissing\t" in line), end="")


main()
