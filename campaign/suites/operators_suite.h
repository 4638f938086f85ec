#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "campaign/suites/selection.h"
#include "campaign/target.h"

namespace conformance {

inline constexpr std::string_view operators_suite = "operators";

/// Every operator of the catalogue in every dtype that it takes, as `OP/DTYPE/ASPECT`. Only the
/// cells that `selection` may pick are generated, and `note` is told of progress and of those that
/// cannot be.
std::vector<SuiteCase> operator_cases(const Setup& setup, const Selection& selection,
                                      const std::function<void(const std::string&)>& note);

}  // namespace conformance
