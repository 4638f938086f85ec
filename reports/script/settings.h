#pragma once

#include <string>

#include "corpus/finding.h"
#include "program/python/lines.h"

namespace conformance::script {

/// Whether the finding's back end gives Python source of its own in place of torch.compile.
bool has_own_compile(const Finding& finding);

/// The Python name of a switch's setting: empty for an argument, and nothing for the switch of
/// another back end.
std::optional<std::string> setting_of(const Finding& finding, const std::string& name);

/// How a script makes torch.compile use a finding's first failing layer, and its switches.
class Settings {
 public:
  /// If the finding's back end must be imported, it is called `alias`.
  Settings(const Finding& finding, Switches switches, std::string alias);

  /// A registered name, or `MODULE:FUNCTION`. Nothing for a back end with its own compile.
  const std::string& backend() const { return backend_; }

  /// `torch.compile`, or the function that stands in for it.
  std::string compiler() const;
  /// An expression for the function, compiled.
  std::string compile(const std::string& function) const;

  /// The finding's options, with the device that it was simulated on.
  const Switches& switches() const { return switches_; }

  /// Those of torch.compile, as `name=value`, where they are not its defaults.
  Lines keywords() const;

  /// Of PyTorch, the modules that hold the settings, and the back end.
  Lines imports() const;
  /// The statement that picks the device, if one is asked for.
  Lines device() const;
  /// What makes that device compute float32 in full.
  Lines precision() const;
  /// Decorators that set the other switches while a function runs.
  Lines patches() const;
  /// The settings of those, each as an expression for its owner and its name.
  Lines owners_and_names() const;

  /// Imports PyTorch and the back end, runs `extras`, and sets the other switches.
  Lines preamble(Lines extras) const;

 private:
  struct Setting {
    std::string name, path, value;
  };

  bool is_imported() const { return backend_.find(':') != std::string::npos; }
  Lines assignments() const;

  std::string backend_;
  /// What defines the back end's own compile, if it has one.
  std::string source_;
  Switches switches_;
  /// Those of `switches_` that are the back end's own.
  std::vector<Setting> settings_;
  std::string alias_;
  Lines simulation_;
};

}  // namespace conformance::script
