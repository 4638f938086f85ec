#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "reports/suite_scores.h"

namespace conformance {

/// An element by which a page carries these results to the next run, with the earlier ones that
/// they do not replace.
std::string record_element(SuiteRecord earlier, const std::vector<SuiteResult>& results);

bool has_record(std::string_view page);

/// From such a page, or from what `run --json` printed. Throws UserError.
SuiteRecord load_record(const std::filesystem::path& path);

}  // namespace conformance
