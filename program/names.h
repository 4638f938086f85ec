#pragma once

#include <string>
#include <string_view>

#include "program/dtype.h"

/// Names as people type them in flags, profiles and suites.
namespace conformance {

/// `float32`, `torch.float32`, `Float32`, `torch.float`, `fp32`. Throws UserError.
DType dtype_named(std::string_view text);

/// `gelu` for `torch.nn.functional.gelu`, `F.gelu` or `aten::gelu`. `fft.` and its like stay.
std::string_view without_module(std::string_view name);

/// The catalogue's name for `torch.add`, `F.gelu` or `Add`; any other text as it is.
std::string operator_name(std::string_view text);

/// `true` or `false` for either word in any case; any other text as it is.
std::string plain_boolean(std::string_view text);

}  // namespace conformance
