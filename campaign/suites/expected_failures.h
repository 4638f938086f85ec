#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace conformance {

/// The suite cases that a user does not expect to pass. The file has `[BACKEND[,...]] GLOB` on each
/// line, and `#` starts a comment.
class ExpectedFailures {
 public:
  /// Throws UserError.
  static ExpectedFailures load(const std::filesystem::path& path);

  bool contains(const std::string& backend, const std::string& name) const;

 private:
  struct Entry {
    /// Empty for every back end.
    std::vector<std::string> backends;
    std::string pattern;
  };
  static Entry read_entry(const std::string& line);

  std::vector<Entry> entries_;
};

}  // namespace conformance
