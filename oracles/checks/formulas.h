#pragma once

#include <optional>
#include <string>
#include <vector>

#include "program/program.h"

/// Finds the operators whose backward formulas are wrong in eager.
namespace conformance::checks {

/// Whether finite differences refute eager's gradients for the call at this step, or the gradient
/// of one `leaf`. Often they cannot tell.
bool slopes_disagree(const Program& program, std::size_t call,
                     const std::optional<std::string>& leaf = std::nullopt);

/// Which elements of a leaf's gradient come through an operator whose formula is refuted when it
/// stands alone. This holds where the whole call cannot be measured. It is empty if there are none.
std::vector<bool> reach_of_wrong_formulas(const Program& program, std::size_t backward,
                                          const std::string& leaf);

}  // namespace conformance::checks
