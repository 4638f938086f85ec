#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "generators/body/draft.h"

namespace conformance {

/// A value for one of a catalogue row's options, where the leading operand has `rank` axes.
Argument draw_option(Draft& draft, const Option& option, std::int64_t rank);

/// Distinct axes below `rank`, at least one, as they are written.
Argument::List draw_axes(Draft& draft, std::int64_t rank);

/// The parts of a catalogue row's `text`, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace conformance
