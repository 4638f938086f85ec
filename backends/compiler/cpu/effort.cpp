#include "backends/compiler/cpu/effort.h"

#include <algorithm>

namespace conformance::compiler::cpu {
namespace {

/// Optimizing this many statements takes over half a second.
constexpr std::int64_t long_plan = 3000;
/// Optimizing a kernel takes about as long as this many runs, if it is only just large.
constexpr double runs_to_pay = 64;

}  // namespace

EffortPolicy::EffortPolicy(const loops::Plan& plan, const CpuOptions& options)
    : optimize_(options.optimize), large_(options.optimize_from) {
  for (const loops::Step& step : plan.steps) {
    const auto* kernel = std::get_if<loops::Kernel>(&step);
    if (kernel == nullptr) continue;
    std::int64_t statements = 0;
    for (const loops::Section& section : kernel->sections)
      statements += std::ssize(section.statements);
    kernels_.push_back({product(kernel->extents), statements});
    statements_ += statements;
  }
}

Effort EffortPolicy::at_most() const {
  const auto may_be_large = [&](const Size& iterations) {
    return !iterations.is_constant() || iterations.constant() >= large_;
  };
  return optimize_ && std::ranges::any_of(kernels_, may_be_large, &Cost::iterations)
             ? Effort::Optimized
             : Effort::Quick;
}

bool EffortPolicy::is_settled() const {
  return std::ranges::all_of(kernels_, &Size::is_constant, &Cost::iterations) &&
         (statements_ < long_plan || at_most() == Effort::Quick);
}

Effort EffortPolicy::for_next_run(std::span<const std::int64_t> symbols) {
  bool is_large = false;
  for (const auto& [iterations, statements] : kernels_) {
    const std::int64_t count = iterations.evaluate(symbols);
    is_large |= count >= large_;
    executed_ += static_cast<double>(count) * statements;
  }
  const bool pays = statements_ < long_plan || executed_ >= runs_to_pay * large_ * statements_;
  return optimize_ && is_large && pays ? Effort::Optimized : Effort::Quick;
}

}  // namespace conformance::compiler::cpu
