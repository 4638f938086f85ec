#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "backends/backend.h"
#include "campaign/workers/process.h"
#include "campaign/workers/scratch.h"
#include "program/json/node.h"
#include "program/judgement.h"

namespace conformance {

/// A worker's end during a request.
struct Death {
  Ending ending;
  /// The last stage of the request that the worker announced, if any.
  std::string stage;
  /// The last parts that it named on the way.
  std::vector<Part> parts;
  /// Whether it said that it had loaded code from its fast toolchain.
  bool fast_toolchain = false;
};

/// A long-lived process that speaks the worker protocol. It is started when it is needed, and
/// again after it has died.
class Worker {
 public:
  /// `greeting` is the first request, as a line. `name` stands for the worker in errors.
  Worker(std::string name, CommandLine command, std::string greeting, Limits start_limits,
         Scratch& scratch);

  /// Throws EnvironmentError if the worker cannot start, or UserError if it refuses the settings.
  const Declaration& start(const Deadline& deadline);
  /// What its greeting asked the summary to say.
  const std::string& note() const { return note_; }
  void stop() { process_.reset(); }
  bool is_fork() const { return command_.server != nullptr; }
  bool is_running() const { return process_ != nullptr; }

  std::variant<JsonNode, Death> ask(std::string request, const Limits& limits,
                                    const Deadline& deadline);

  /// Stops a process that keeps an outgrown cache from being removed.
  void leave_stale_cache();

 private:
  std::variant<JsonNode, Death> exchange(std::string request, const Limits& limits,
                                         const Deadline& deadline);

  std::string name_;
  CommandLine command_;
  std::string greeting_;
  Limits start_limits_;
  Scratch& scratch_;
  std::unique_ptr<Process> process_;
  Declaration declaration_;
  std::string note_;
  std::int64_t idle_bytes_ = 0;
};

/// The failure that an ending amounts to.
Failure failure_of(const Ending& ending);

/// For the end of `who`, a process whose death says nothing of the compiler.
Judgement unjudged_death(const std::string& who, const Ending& ending, const Limits& limits);

}  // namespace conformance
