#pragma once

#include <string>

#include "program/program.h"
#include "program/python/lines.h"

namespace conformance::script {

/// How a script makes torch.compile use a back end and its switches.
class Settings {
 public:
  /// The back end is named as on the command line. If it must be imported, it is called `alias`.
  Settings(const std::string& backend, Switches switches, std::string alias);

  /// A registered name, or `MODULE:FUNCTION`.
  const std::string& backend() const { return backend_; }

  /// Those of torch.compile, as `name=value`, where they are not its defaults.
  Lines keywords() const;

  /// Imports PyTorch and the back end, runs `extras`, and sets the other switches.
  Lines preamble(Lines extras) const;

 private:
  bool is_imported() const { return backend_.find(':') != std::string::npos; }

  std::string backend_;
  Switches switches_;
  std::string alias_;
};

}  // namespace conformance::script
