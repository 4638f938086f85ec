#pragma once

#include <string_view>

#include "backends/backend.h"
#include "backends/compiler/options.h"

namespace conformance::compiler {

/// The embedded compiler as a back end under test.
class EmbeddedBackend : public Backend {
 public:
  /// `name` is `cpu`, `cuda`, `cuda-sim`, `xla` or `iree`. Throws UserError for a bad switch, and
  /// EnvironmentError if it cannot run here.
  EmbeddedBackend(std::string_view name, Switches switches);

  Environment environment() const override { return declaration_.environment; }
  Declaration declaration() const override { return declaration_; }
  Outcome run(const Program& program) override;
  Outcome run_partly(const Program& program, const Extent& extent) override;
  std::vector<Part> parts(const Program& program, const Extent& extent) override;

  /// The user's switches override the program's.
  Options options_for(const Program& program) const;

 private:
  void open_device(bool simulated);

  Switches switches_;
  Options base_;
  Declaration declaration_;
};

}  // namespace conformance::compiler
