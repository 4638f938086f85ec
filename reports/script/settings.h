#pragma once

#include <string>

#include "corpus/finding.h"
#include "program/python/lines.h"

namespace conformance::script {

/// How a script makes torch.compile use a back end and its switches.
class Settings {
 public:
  /// If the finding's back end must be imported, it is called `alias`.
  Settings(const Finding& finding, Switches switches, std::string alias);

  /// A registered name, or `MODULE:FUNCTION`.
  const std::string& backend() const { return backend_; }

  /// Those of torch.compile, as `name=value`, where they are not its defaults.
  Lines keywords() const;

  /// Imports PyTorch and the back end, runs `extras`, and sets the other switches.
  Lines preamble(Lines extras) const;

 private:
  bool is_imported() const { return backend_.find(':') != std::string::npos; }
  /// The Python name of a switch's setting: empty for an argument, and nothing for another's
  /// switch.
  std::optional<std::string> setting_of(const std::string& name) const;
  Lines assignments() const;

  std::string backend_;
  std::map<std::string, std::string> settings_;
  Switches switches_;
  std::string alias_;
};

}  // namespace conformance::script
