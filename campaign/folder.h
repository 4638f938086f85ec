#pragma once

#include <filesystem>

#include "corpus/store/known.h"
#include "corpus/store/store.h"

namespace conformance {

/// Where in a campaign folder `run` puts each suite's page.
inline constexpr const char* suite_pages_folder = "suites";

/// Throws UserError unless a command has left results in the folder.
void expect_campaign(const std::filesystem::path& folder);

/// Writes `index.html`, or beside it if that is the user's, and returns the path.
std::filesystem::path write_index(const Store& store, const KnownBugs& known);

/// Adds all that `source` holds to the store and its folder, with the user's edits. Throws
/// UserError.
void merge_folder(Store& store, const std::filesystem::path& source, const KnownBugs& known);

}  // namespace conformance
