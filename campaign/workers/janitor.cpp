#include "campaign/workers/janitor.h"

#include <array>
#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program/error.h"

namespace conformance {
namespace {

/// Each line lists all the groups. A process that is being killed may still write one more file.
constexpr const char* script = R"(
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
PATH=$PATH:/bin:/usr/bin
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; })";

}  // namespace

Janitor::Janitor(const std::filesystem::path& folder) {
  std::array<int, 2> ends{};
  int error = pipe2(ends.data(), O_CLOEXEC) == 0 ? 0 : errno;
  if (error == 0) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[0], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    // A group of its own keeps it clear of signals that are meant for the campaign.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const std::array<const char*, 6> words{"sh", "-c", script, "janitor", folder.c_str(), nullptr};
    error = posix_spawn(&process_, "/bin/sh", &files, &attributes,
                        const_cast<char* const*>(words.data()), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    close(ends[0]);
    pipe_ = ends[1];
  }
  if (error != 0) {
    throw EnvironmentError(fmt::format("cannot start /bin/sh: {}", std::strerror(error)));
  }
}

Janitor::~Janitor() {
  close(pipe_);
  waitpid(process_, nullptr, 0);
}

void Janitor::watch(int group) {
  const std::scoped_lock lock(mutex_);
  groups_.insert(group);
  send_groups();
}

void Janitor::release(int group) {
  const std::scoped_lock lock(mutex_);
  groups_.erase(group);
  send_groups();
}

void Janitor::send_groups() const {
  const std::string line = fmt::format("{}\n", fmt::join(groups_, " "));
  // If somebody has killed the janitor, the run goes on without one.
  std::ignore = write(pipe_, line.data(), line.size());
}

}  // namespace conformance
