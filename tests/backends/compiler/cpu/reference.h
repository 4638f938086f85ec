#pragma once

#include <span>
#include <vector>

#include "backends/compiler/cpu/compile.h"
#include "program/elements.h"

namespace conformance::compiler::testing {

/// A graph, the memory of each input, and the values of its symbols.
struct Example {
  Graph graph;
  std::vector<Elements> inputs;
  std::vector<std::int64_t> symbols;
};

/// Each output in row-major order.
using Results = std::vector<std::vector<Scalar>>;

/// How many elements lie between a layout's first and its last, inclusive.
std::int64_t span_of(const Sizes& sizes, const Sizes& strides,
                     std::span<const std::int64_t> symbols);

/// Every buffer ends at a page that can't be touched.
Results run(const Executable& executable, const Example& example);

Results interpret(const Example& example);

/// Eliminations that exchange rows, their solutions, and Cholesky factors.
Example factorizations(DType dtype);

/// The largest distance between two elements in the same place.
double largest_gap(const Results& left, const Results& right);

/// Compiles, verifies and runs the graph.
Results execute(const Example& example, CpuOptions options = {});

}  // namespace conformance::compiler::testing
