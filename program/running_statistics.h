#pragma once

#include <string>
#include <vector>

#include "program/statement.h"

namespace conformance {

/// The running mean and variance that a normalisation updates in training. Nothing in its name or
/// its schema shows that write.
std::vector<std::string> updated_statistics(const Statement& statement);

}  // namespace conformance
