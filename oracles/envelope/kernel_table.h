#pragma once

#include <string_view>

#include "program/kernel_traits.h"

namespace conformance::envelope {

/// The traits of an ATen kernel. One that is not listed gets the most cautious that fit it.
KernelTraits kernel_traits(std::string_view name, bool tagged_pointwise);

}  // namespace conformance::envelope
