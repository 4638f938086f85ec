#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "campaign/workers/process.h"

namespace conformance {

/// Pythons that have spent seconds on imports, and whose forks then start in milliseconds.
///
/// To use one, make the command with `in_fork` (launch.h) and start a `Process` as ever: its
/// limits, signals, log and clean-up are those of any other. A server starts when it is first
/// needed and lasts as long as its `Scratch`, which jobs share. It runs nothing itself, so each
/// fork starts clean. But forks share its hash seed and addresses, and miss any later change to
/// what it has imported.
class WarmServers {
 public:
  struct Fork {
    /// A child of this process, in a group of its own.
    int process = 0;
    Scratch::Cache cache;
  };

  explicit WarmServers(Scratch& scratch) : scratch_(scratch) {}

  /// `streams` are our descriptors for its standard input, output and error. Returns nothing if
  /// the command's server has died or cannot start; a new process will then say what is wrong.
  std::optional<Fork> fork(const CommandLine& command, const std::array<int, 3>& streams);

 private:
  Scratch& scratch_;
  /// A server may itself be a fork of another.
  std::recursive_mutex mutex_;
  /// By command line.
  std::map<std::string, std::unique_ptr<Process>> servers_;
};

}  // namespace conformance
