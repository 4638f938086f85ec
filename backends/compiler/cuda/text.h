#pragma once

#include <string_view>

namespace conformance::compiler::cuda {

/// The files in text/.
extern const std::string_view prelude_text, library_text, shim_text;

}  // namespace conformance::compiler::cuda
