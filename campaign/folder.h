#pragma once

#include <filesystem>

#include "corpus/store/known.h"
#include "corpus/store/store.h"

namespace conformance {

/// Throws UserError unless a command has left results in the folder.
void expect_campaign(const std::filesystem::path& folder);

/// Writes `index.html`, and returns its path.
std::filesystem::path write_index(const Store& store, const KnownBugs& known);

/// Adds all that `source` holds to the store and its folder.
void merge_folder(Store& store, const std::filesystem::path& source, const KnownBugs& known);

}  // namespace conformance
