#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "program/judgement.h"

namespace conformance {

/// The suite cases that a user does not expect to pass. The file has `[BACKEND[,...]] GLOB
/// [= VERDICT]` on each line, and `#` starts a comment.
class ExpectedFailures {
 public:
  /// Throws UserError.
  static ExpectedFailures load(const std::filesystem::path& path);

  static std::string line_for(const std::string& backend, const std::string& name,
                              std::optional<Verdict> verdict = std::nullopt);

  /// A line with a verdict excuses no other failure: a refusal must not turn into a wrong answer.
  bool excuses(const std::string& backend, const std::string& name, Verdict verdict) const;

 private:
  struct Entry {
    /// Empty for every back end.
    std::vector<std::string> backends;
    std::string pattern;
    std::optional<Verdict> verdict;
  };
  static Entry read_entry(std::string line);

  /// By pattern, as a file that a run has written may have many thousands.
  std::multimap<std::string, Entry> entries_;
  /// Those that may match more than their own text.
  std::vector<Entry> globs_;
};

}  // namespace conformance
