#include <algorithm>
#include <optional>

#include "backends/compiler/loops/passes.h"
#include "backends/compiler/loops/sizes.h"

namespace conformance::compiler::loops {
namespace {

/// Along a shorter axis, scalar code runs about as fast and compiles much faster.
constexpr std::int64_t shortest_lane_axis = 8;

/// How many accesses would jump from lane to lane, or nothing if `axis` can't have lanes.
std::optional<int> scattered_accesses(const Kernel& kernel, int axis) {
  if (is_at_most(kernel.extents[axis], shortest_lane_axis - 1)) return std::nullopt;
  int count = 0;
  for (const Section& section : kernel.sections) {
    for (const Statement& statement : section.statements) {
      const Affine* offset = statement.affine();
      if (offset == nullptr || std::holds_alternative<Evaluate>(statement.operation)) continue;
      const Size& stride = offset->strides[axis];
      const auto* store = std::get_if<Store>(&statement.operation);
      if (store && store->add && stride == 0) return std::nullopt;
      const auto width = std::ssize(statement.results) + std::ssize(statement.operands);
      // What is outside the loop happens too seldom to count.
      const bool is_hot = section.is_loop || kernel.grid_rank == kernel.rank();
      if (is_hot && stride != 0 && stride != width) ++count;
    }
  }
  return count;
}

}  // namespace

void choose_lanes(Kernel& kernel) {
  if (kernel.collides) return;
  std::optional<int> grid;
  std::optional<int> inner;
  if (kernel.grid_rank > 0) grid = scattered_accesses(kernel, kernel.grid_rank - 1);
  if (kernel.rank() > kernel.grid_rank && !kernel.ordered) {
    inner = scattered_accesses(kernel, kernel.rank() - 1);
  }
  if (inner && (!grid || *inner <= *grid)) {
    kernel.lanes = Lanes::Inner;
  } else if (grid) {
    kernel.lanes = Lanes::Grid;
  }
}

}  // namespace conformance::compiler::loops
