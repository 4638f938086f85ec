#pragma once

#include <stdexcept>

namespace conformance {

/// Bad usage or input: exit status 2. The message names the place and the cause.
struct UserError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Something that the job needs cannot run on this machine: exit status 3.
struct EnvironmentError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A broken invariant: a bug in this project.
struct InternalError : std::logic_error {
  using std::logic_error::logic_error;
};

}  // namespace conformance
