#include "backends/compiler/cpu/streaming.h"

#include <algorithm>
#include <map>

#include <unistd.h>

namespace conformance::compiler::cpu {
namespace {

/// A shorter run of stores would leave too many lines partly written.
constexpr std::int64_t shortest_streamed_run = 256;

}  // namespace

std::int64_t host_cache_bytes() {
  constexpr std::int64_t typical = std::int64_t{32} << 20;
  const std::int64_t reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
  // The larger figures that are reported add up caches that no one core can use.
  return reported > 0 ? std::min(reported, typical) : typical;
}

bool should_stream(const loops::Kernel& kernel, std::int64_t cache_bytes) {
  if (kernel.lanes == loops::Lanes::None || !product(kernel.extents).is_constant() ||
      kernel.extents[kernel.lane_axis()].constant() < shortest_streamed_run) {
    return false;
  }
  std::map<loops::BufferId, std::int64_t> touched;
  const auto note = [&](const auto& access, const std::vector<loops::Register>& values) {
    std::int64_t bytes = values.size() * size_of(kernel.registers[values.front()]);
    for (int axis = 0; axis < kernel.rank(); ++axis) {
      if (access.offset.strides[axis] != 0) bytes *= kernel.extents[axis].constant();
    }
    touched[access.buffer] = std::max(touched[access.buffer], bytes);
  };
  for (const loops::Section& section : kernel.sections) {
    for (const auto& [operation, results, operands] : section.statements) {
      if (const auto* load = std::get_if<loops::Load>(&operation)) note(*load, results);
      if (const auto* store = std::get_if<loops::Store>(&operation)) note(*store, operands);
    }
  }
  std::int64_t total = 0;
  for (const auto& [buffer, bytes] : touched) total += bytes;
  return total >= cache_bytes;
}

}  // namespace conformance::compiler::cpu
