#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "program/execution.h"
#include "program/program.h"

namespace conformance {

/// The version of the messages between the coordinator and its workers.
inline constexpr int worker_protocol_version = 1;

/// Versions and settings that a report should name, such as "torch" or "vector ISA".
using Environment = std::map<std::string, std::string>;

/// A compiler under test, inside its worker process.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Environment environment() const = 0;

  /// Runs the program's steps with nothing cached from an earlier program. What a step raises
  /// belongs in its record; an exception that escapes ends the worker, which is a crash.
  virtual Outcome run(const Program& program) = 0;
};

/// Makes a back end from the user's `--option` switches. It throws UserError for a bad value, and
/// EnvironmentError when the back end cannot run here.
using BackendFactory = std::function<std::unique_ptr<Backend>(const Switches& options)>;

/// A worker's `main`: speaks the worker protocol on standard input and output.
int serve_backend(const BackendFactory& make_backend);

}  // namespace conformance
