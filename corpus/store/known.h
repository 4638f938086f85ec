#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "corpus/finding.h"

namespace conformance {

/// Bugs that are already reported or accepted. They are listed, but do not fail a campaign.
class KnownBugs {
 public:
  /// Adds a file's entries. Throws UserError.
  void load(const std::filesystem::path& path);

  /// The label of the finding's mark, or else of the first entry that matches. An unreduced program
  /// may hold anything beside its failure, so no wildcard picks out a part of what its title says
  /// of the program.
  std::optional<std::string> label(const Finding& finding) const;

 private:
  struct Entry {
    std::string label;
    /// Glob patterns. An empty one matches anything.
    std::string id, backend, title;
    /// How far from the precise result the bug can leave a value.
    std::optional<double> max_error;
  };
  std::vector<Entry> entries_;
};

}  // namespace conformance
