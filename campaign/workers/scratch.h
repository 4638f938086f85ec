#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string_view>

#include "campaign/deadline.h"
#include "campaign/workers/janitor.h"

namespace conformance {

inline constexpr std::int64_t default_scratch_limit = std::int64_t{2} << 30;

class WarmServers;

/// A run's temporary folder. It is removed however the run ends.
class Scratch {
 public:
  /// A folder for the caches and temporary files of workers, which is removed with its last user.
  using Cache = std::shared_ptr<const std::filesystem::path>;

  /// Throws EnvironmentError.
  explicit Scratch(std::int64_t limit = default_scratch_limit);
  ~Scratch();

  std::filesystem::path unique_path(std::string_view stem);

  /// Another one once the last has outgrown the limit. A worker that has an older one must end.
  Cache cache();

  Janitor& janitor() { return janitor_; }
  WarmServers& servers() { return *servers_; }

 private:
  std::int64_t limit_;
  std::filesystem::path folder_;
  Janitor janitor_;
  /// Held while the folder is in use.
  int lock_ = -1;
  std::atomic<int> count_ = 0;
  std::mutex mutex_;
  Cache cache_;
  Clock::time_point next_measurement_;
  /// Last, because its processes need the rest until they end.
  std::unique_ptr<WarmServers> servers_;
};

}  // namespace conformance
