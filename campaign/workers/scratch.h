#pragma once

#include <atomic>
#include <filesystem>
#include <string_view>

namespace conformance {

/// A temporary folder that a run's workers share, removed with all that they left in it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& folder() const { return folder_; }
  /// A path in the folder that no other caller is given.
  std::filesystem::path unique_path(std::string_view stem);

 private:
  std::filesystem::path folder_;
  std::atomic<int> count_ = 0;
};

}  // namespace conformance
