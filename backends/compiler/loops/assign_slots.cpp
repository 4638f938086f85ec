#include <algorithm>
#include <cmath>

#include "backends/compiler/loops/passes.h"
#include "backends/compiler/loops/sizes.h"

namespace conformance::compiler::loops {

void assign_slots(Plan& plan, bool reuse) {
  std::vector<std::vector<BufferId>> temporaries;
  std::vector<std::size_t> last_use(plan.buffers.size());
  for (const Step& step : plan.steps) {
    std::vector<BufferId> used = buffers_of(step);
    std::erase_if(used,
                  [&](BufferId id) { return plan.buffers[id].role != Buffer::Role::Temporary; });
    std::ranges::sort(used);
    used.erase(std::ranges::unique(used).begin(), used.end());
    for (const BufferId id : used) last_use[id] = temporaries.size();
    temporaries.push_back(std::move(used));
  }

  std::vector<double> slot_bytes;
  std::vector<int> free_slots;
  std::vector<bool> is_placed(plan.buffers.size());
  for (std::size_t step = 0; step < plan.steps.size(); ++step) {
    for (const BufferId id : temporaries[step]) {
      if (is_placed[id]) continue;
      is_placed[id] = true;
      Buffer& buffer = plan.buffers[id];
      const double bytes = estimate(buffer.elements) * size_of(buffer.dtype);
      if (free_slots.empty()) {
        free_slots.push_back(static_cast<int>(slot_bytes.size()));
        slot_bytes.push_back(0);
      }
      const auto closest = std::ranges::min_element(
          free_slots, {}, [&](int slot) { return std::abs(slot_bytes[slot] - bytes); });
      buffer.index = *closest;
      slot_bytes[buffer.index] = std::max(slot_bytes[buffer.index], bytes);
      free_slots.erase(closest);
    }
    for (const BufferId id : temporaries[step]) {
      if (reuse && last_use[id] == step) free_slots.push_back(plan.buffers[id].index);
    }
  }
  plan.slots = static_cast<int>(slot_bytes.size());
}

}  // namespace conformance::compiler::loops
