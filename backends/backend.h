#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "program/declaration.h"
#include "program/execution.h"
#include "program/program.h"

namespace conformance {

/// The version of the messages between the coordinator and its workers.
inline constexpr int worker_protocol_version = 1;

/// A compiler under test, inside its worker process.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Environment environment() const = 0;

  /// The rest of what it says of itself.
  virtual Declaration declaration() const { return {}; }

  /// Runs the program's steps with nothing cached from an earlier program. What a step raises
  /// belongs in its record; an exception that escapes ends the worker, which is a crash.
  virtual Outcome run(const Program& program) = 0;

  /// These two are asked of a back end that declares layers, or `Request::Parts`.
  virtual Outcome run_partly(const Program& program, const Extent& /*extent*/) {
    return run(program);
  }
  virtual std::vector<Part> parts(const Program& /*program*/, const Extent& /*extent*/) {
    return {};
  }
};

/// Makes a back end from the user's `--option` switches. It ignores keys that it does not know,
/// throws UserError for a bad value, and EnvironmentError when the back end cannot run here.
using BackendFactory = std::function<std::unique_ptr<Backend>(const Switches& options)>;

/// A worker's `main`: speaks the worker protocol on standard input and output.
int serve_backend(const BackendFactory& make_backend);

}  // namespace conformance
