#include "backends/compiler/loops/schedule.h"

#include "backends/compiler/loops/cut_folds.h"
#include "backends/compiler/loops/expand.h"
#include "backends/compiler/loops/fuse.h"
#include "backends/compiler/loops/lower.h"
#include "backends/compiler/loops/passes.h"
#include "backends/compiler/loops/widen_sums.h"

namespace conformance::compiler::loops {

Plan schedule(const Graph& graph, const ScheduleOptions& options) {
  Graph expanded = widen_sums(expand(graph), /*scans_only=*/options.for_gpu);
  if (!options.for_gpu) expanded = cut_folds(std::move(expanded));
  const Fusion fusion = fuse(expanded, options);

  Plan plan{.buffers = fusion.buffers};
  for (const auto& step : fusion.steps) {
    if (const auto* call = std::get_if<Call>(&step)) {
      plan.steps.emplace_back(*call);
      continue;
    }
    Kernel kernel = lower(expanded, fusion, std::get<Nest>(step));
    arrange_axes(kernel);
    pair_accesses(kernel);
    if (options.vectorize) choose_lanes(kernel);
    plan.steps.emplace_back(std::move(kernel));
  }
  assign_slots(plan, options.reuse);
  return plan;
}

}  // namespace conformance::compiler::loops
