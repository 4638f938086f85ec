#pragma once

#include <string_view>

namespace conformance {

/// The release, its commit, and the libtorch and LLVM that it was built with. The definition is
/// written by `cmake/version.cmake`.
std::string_view version_text();

}  // namespace conformance
