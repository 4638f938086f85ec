#pragma once

#include <filesystem>
#include <mutex>
#include <set>

namespace conformance {

/// A small process that waits for this object or this process to end, even by `kill -9`. It then
/// kills the process groups in its charge, and removes a folder.
class Janitor {
 public:
  /// Throws EnvironmentError.
  explicit Janitor(const std::filesystem::path& folder);
  ~Janitor();
  Janitor(const Janitor&) = delete;

  void watch(int group);
  /// Must come before the group's id can be used again.
  void release(int group);

 private:
  void send_groups() const;

  int process_ = 0;
  int pipe_ = -1;
  std::mutex mutex_;
  std::set<int> groups_;
};

}  // namespace conformance
