#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/compiler/loops/passes.h"
#include "backends/compiler/loops/sizes.h"

namespace conformance::compiler::loops {
namespace {

constexpr double far_away = 1e12;

void keep_axes(Sizes& per_axis, const Axes& kept) {
  Sizes result;
  result.reserve(kept.size());
  for (const int axis : kept) result.push_back(per_axis[axis]);
  per_axis = std::move(result);
}

}  // namespace

void arrange_axes(Kernel& kernel) {
  std::vector<Affine*> affines;
  std::vector<double> distance(kernel.rank());
  for (Section& section : kernel.sections) {
    for (Statement& statement : section.statements) {
      Affine* affine = statement.affine();
      if (affine == nullptr) continue;
      affines.push_back(affine);
      if (std::holds_alternative<Evaluate>(statement.operation)) continue;
      const auto* store = std::get_if<Store>(&statement.operation);
      for (int axis = 0; axis < kernel.rank(); ++axis) {
        // Lanes can't add to one place, so an axis that would make them goes outside.
        const bool is_summed = store && store->add && affine->strides[axis] == 0;
        distance[axis] += is_summed ? far_away : std::abs(estimate(affine->strides[axis]));
      }
    }
  }

  Axes order(kernel.rank());
  std::iota(order.begin(), order.end(), 0);
  const int grid_rank = kernel.grid_rank;
  // Where stores collide, the order of the axes decides which of them wins.
  if (!kernel.collides) {
    std::ranges::stable_sort(
        order, {}, [&](int axis) { return std::pair(axis >= grid_rank, -distance[axis]); });
  }

  Axes kept;
  for (const int axis : order) {
    const auto continues = [&](const Affine* affine) {
      return affine->strides[kept.back()] == affine->strides[axis] * kernel.extents[axis];
    };
    if (!kept.empty() && (kept.back() < grid_rank) == (axis < grid_rank) &&
        std::ranges::all_of(affines, continues)) {
      kernel.extents[axis] = kernel.extents[axis] * kernel.extents[kept.back()];
      kept.pop_back();
      if (axis < grid_rank) --kernel.grid_rank;
    }
    kept.push_back(axis);
  }
  keep_axes(kernel.extents, kept);
  for (Affine* affine : affines) keep_axes(affine->strides, kept);
}

}  // namespace conformance::compiler::loops
