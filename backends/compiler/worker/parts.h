#pragma once

#include <string>
#include <vector>

#include "backends/compiler/options.h"
#include "program/declaration.h"

namespace conformance::compiler {

/// The stages whose graphs the interpreter can run, and then code generation.
std::vector<std::string> layers();

/// What can be switched off in a layer, the last by default. A primitive that is off is interpreted
/// from the graph that the layer starts with.
std::vector<Part> parts_of(const std::string& layer);

/// Options that compile only as far as the extent's layer, and without the parts that it has off.
Options within(Options options, const Extent& extent);

}  // namespace conformance::compiler
