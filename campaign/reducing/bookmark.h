#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "corpus/finding.h"

namespace conformance {

/// How far a reduction has got, in a folder that is fit to go on from however the run ends. Its
/// `repro.py`, and `case.json` for a program, are the best so far.
class Bookmark {
 public:
  /// Takes up what an earlier run has left there.
  explicit Bookmark(std::filesystem::path folder);

  const std::filesystem::path& folder() const { return folder_; }
  const std::optional<Finding>& best() const { return best_; }
  /// If the best is an edited script: what the editor needs to go on with it.
  const std::string& draft() const { return draft_; }
  void keep(Finding best, std::string draft = "");

  /// Whether the trial with this key has lost the failure, in this run or an earlier one.
  bool is_rejected(const std::string& key) const { return rejected_.contains(key); }
  void reject(const std::string& key);

  /// Whether this run has added to it. Any thread may ask.
  bool has_moved() const { return has_moved_; }
  /// Also removes the folder.
  void clear();

 private:
  std::filesystem::path folder_;
  std::optional<Finding> best_;
  std::string draft_;
  std::set<std::string> rejected_;
  /// False once cleared, since keeping the first result a second time is no progress.
  bool is_new_ = true;
  std::atomic<bool> has_moved_ = false;
};

}  // namespace conformance
