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

  /// The label of the first entry that matches.
  std::optional<std::string> label(const Finding& finding) const;

 private:
  /// All but the label are glob patterns; an empty one matches anything.
  struct Entry {
    std::string label, id, backend, title;
  };
  std::vector<Entry> entries_;
};

}  // namespace conformance
