#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "backends/compiler/ir/graph.h"

namespace conformance::compiler::stablehlo {

/// The graph as a StableHLO module, at these values of its symbols. `main` takes the inputs and
/// returns the outputs, all row-major. Throws Unsupported for complex32, which StableHLO lacks,
/// and for a factorization.
std::string export_module(const Graph& graph, std::span<const std::int64_t> symbols);

}  // namespace conformance::compiler::stablehlo
