#pragma once

#include <span>
#include <vector>

#include "backends/compiler/cpu/compile.h"
#include "backends/compiler/cpu/jit.h"
#include "backends/compiler/loops/plan.h"

namespace conformance::compiler::cpu {

/// Decides when the optimizing code generator is worth its time.
class EffortPolicy {
 public:
  EffortPolicy(const loops::Plan& plan, const CpuOptions& options);

  /// The effort for large sizes, once the plan has run for long.
  Effort at_most() const;
  /// Whether every run gets `at_most()`, so that the code can be generated at once.
  bool is_settled() const;
  /// A long plan waits until it has run for about as long as optimizing it will take.
  Effort for_next_run(std::span<const std::int64_t> symbols);

 private:
  struct Cost {
    Size iterations;
    std::int64_t statements;
  };

  bool optimize_;
  std::int64_t large_;
  std::vector<Cost> kernels_;
  std::int64_t statements_ = 0;
  double executed_ = 0;
};

}  // namespace conformance::compiler::cpu
