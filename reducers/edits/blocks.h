#pragma once

#include <functional>
#include <optional>
#include <string>

#include "program/program.h"

namespace conformance {

/// Puts in each statement's place whatever `replacement` gives for it, the innermost first.
void rewrite(Function& function,
             const std::function<std::optional<Block>(const Statement&)>& replacement);

/// A statement that defines `name`.
Statement binding(const std::string& name, Statement source);
Statement binding(const std::string& name, const Argument& value);

Block joined(Block first, const Block& second);

/// A loop's body without the jumps that belong to that loop.
Block without_jumps(Block body);

}  // namespace conformance
