#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace conformance::markdown {

/// The issue form of a tracker, from `trackers/NAME.md`; a plain one if there is no such file.
std::string form_of(const std::string& tracker);

/// Puts `field(NAME)` for each `{NAME}`. A heading that is left with nothing under it is dropped.
std::string filled(std::string_view form,
                   const std::function<std::string(const std::string&)>& field);

}  // namespace conformance::markdown
