#pragma once

#include <string_view>

#include "backends/backend.h"
#include "backends/compiler/options.h"

namespace conformance::compiler {

/// The embedded compiler as a back end under test.
class EmbeddedBackend : public Backend {
 public:
  /// `name` is `cpu`, `cuda`, `cuda-sim` or `xla`. Throws UserError for a bad switch, and
  /// EnvironmentError if it cannot run here.
  EmbeddedBackend(std::string_view name, Switches switches);

  Environment environment() const override { return environment_; }
  Outcome run(const Program& program) override;

  /// The user's switches override the program's.
  Options options_for(const Program& program) const;

 private:
  void open_device(bool simulated);

  Switches switches_;
  Options base_;
  Environment environment_;
};

}  // namespace conformance::compiler
