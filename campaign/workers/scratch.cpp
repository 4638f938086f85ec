#include "campaign/workers/scratch.h"

#include <cstdlib>
#include <cstring>
#include <ctime>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "campaign/workers/warm_servers.h"
#include "program/error.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "conformance-";
constexpr const char* lock_name = "scratch.lock";

/// A janitor can be killed along with its campaign, as when a scheduler ends a job.
void remove_abandoned(const fs::path& parent) {
  std::error_code ignored;
  for (const fs::path& folder : fs::directory_iterator(parent, ignored)) {
    if (!folder.filename().string().starts_with(prefix)) continue;
    const int lock = open((folder / lock_name).c_str(), O_RDWR | O_CLOEXEC);
    if (lock < 0) continue;
    struct stat status{};
    if (fstat(lock, &status) == 0 && status.st_uid == geteuid() &&
        flock(lock, LOCK_EX | LOCK_NB) == 0) {
      fs::remove_all(folder, ignored);
    }
    close(lock);
  }
}

fs::path make_folder() {
  const char* given = std::getenv("TMPDIR");
  const fs::path parent = fs::absolute(given && *given ? given : "/tmp");
  remove_abandoned(parent);
  std::string name = parent / fmt::format("{}XXXXXX", prefix);
  if (mkdtemp(name.data()) == nullptr) {
    throw EnvironmentError(fmt::format("cannot make a temporary folder in {}: {}", parent.string(),
                                       std::strerror(errno)));
  }
  return name;
}

/// Workers add and remove files meanwhile, so errors are passed over.
std::int64_t bytes_in(const fs::path& folder) {
  std::int64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
    struct stat status{};
    if (lstat(entry->path().c_str(), &status) != 0) continue;
    total += (status.st_blocks * 512) + (S_ISDIR(status.st_mode) ? bytes_in(entry->path()) : 0);
  }
  return total;
}

std::chrono::nanoseconds thread_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

Scratch::Scratch(std::int64_t limit)
    : limit_(limit),
      folder_(make_folder()),
      janitor_(folder_),
      servers_(std::make_unique<WarmServers>(*this)) {
  // The lock gets its name only once it is held, so that no other run takes the folder for dead.
  const fs::path unnamed = folder_ / "lock";
  lock_ = open(unnamed.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (flock(lock_, LOCK_EX) == 0) fs::rename(unnamed, folder_ / lock_name);
}

Scratch::~Scratch() { close(lock_); }

fs::path Scratch::unique_path(std::string_view stem) {
  return folder_ / fmt::format("{}-{}", stem, ++count_);
}

Scratch::Cache Scratch::cache() {
  const std::scoped_lock lock(mutex_);
  if (const auto began = Clock::now(); cache_ && began >= next_measurement_) {
    const std::chrono::nanoseconds before = thread_time();
    const std::int64_t bytes = bytes_in(*cache_);
    // Measuring takes a hundredth of the time. Waiting for a core must not delay the next one.
    next_measurement_ = began + (100 * (thread_time() - before));
    if (bytes > limit_) cache_.reset();
  }
  if (!cache_) {
    cache_.reset(new fs::path(unique_path("cache")), [](const fs::path* folder) {
      std::error_code ignored;
      fs::remove_all(*folder, ignored);
      delete folder;
    });
    fs::create_directory(*cache_);
  }
  return cache_;
}

}  // namespace conformance
