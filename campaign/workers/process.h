#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "campaign/deadline.h"
#include "campaign/workers/scratch.h"

namespace conformance {

struct CommandLine {
  std::filesystem::path program;
  std::vector<std::string> arguments;
  /// Set on top of this process's own environment.
  std::map<std::string, std::string> environment;
  /// The variables that are set to the scratch folder's cache.
  std::vector<std::string> cache_variables = {"TMPDIR"};
  /// How much of the end of its log an `Ending` keeps.
  std::streamoff log_bytes = 8192;
  /// A warm server, a fork of which runs the command in place of a new process.
  std::shared_ptr<const CommandLine> server;
};

struct Limits {
  Seconds time;
  /// Resident bytes. An address-space limit would break ASan and CUDA.
  std::int64_t memory;
};

/// How a process ended.
struct Ending {
  enum class Cause { Exit, Signal, TimeLimit, MemoryLimit };

  Cause cause = Cause::Exit;
  /// The exit status, or the signal.
  int code = 0;
  /// The end of what it wrote to standard error since it was last sent a line.
  std::string log;
};

/// A child process in a process group of its own, which ends with this object or with this
/// program. A method that waits throws Interrupted when the deadline passes.
class Process {
 public:
  /// Throws EnvironmentError.
  Process(const CommandLine& command, Scratch& scratch);
  ~Process();

  /// Starts writing a line to its standard input, and starts the time limit afresh.
  void send(std::string line);
  /// The next line of its standard output. After an Ending the process is of no further use.
  std::variant<std::string, Ending> receive(const Limits& limits, const Deadline& deadline);
  /// Discards its output until it ends.
  Ending wait(const Limits& limits, const Deadline& deadline);

  /// Of the process alone, without its children.
  std::int64_t resident_bytes() const;
  const Scratch::Cache& cache() const;
  /// Whether the scratch folder has moved on to another cache than this process has.
  bool has_stale_cache() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The program with this path, or, for a bare name, the first on PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// Of this program and of the children that have ended.
Seconds cpu_time();

}  // namespace conformance
