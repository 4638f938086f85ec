#pragma once

#include <string>

#include "corpus/store/store.h"

namespace conformance {

/// The finding that the user means by an id, the start of one, an id that it once had, or a path
/// within its folder. It has its history. Throws UserError.
Finding chosen_finding(const Store& store, const std::string& typed);

}  // namespace conformance
