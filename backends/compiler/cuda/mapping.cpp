#include "backends/compiler/cuda/mapping.h"

#include <algorithm>

#include "backends/compiler/loops/sizes.h"
#include "backends/compiler/loops/widen_sums.h"

namespace conformance::compiler::cuda {
namespace {

using loops::divide_up;
using loops::Kernel;
using loops::Statement;

constexpr int widest_access = 16;
constexpr std::int64_t most_splits = 1024;
/// A recalled row lives in the registers of its team.
constexpr std::int64_t most_recalled_per_thread = 32;
/// Of a row that several loops read.
constexpr std::int64_t revisited_per_thread = 8;

Size points_of(const Kernel& kernel) {
  return product({kernel.extents.begin(), kernel.extents.begin() + kernel.grid_rank});
}

Size row_of(const Kernel& kernel) {
  return product({kernel.extents.begin() + kernel.grid_rank, kernel.extents.end()});
}

template <typename Operation>
int count_of(const Kernel& kernel) {
  int count = 0;
  for (const loops::Section& section : kernel.sections) {
    for (const Statement& statement : section.statements) {
      count += std::holds_alternative<Operation>(statement.operation) ? 1 : 0;
    }
  }
  return count;
}

/// The adjacent elements that one load or store moves.
std::int64_t parts_in(const Statement& access) {
  return std::ssize(access.results) + std::ssize(access.operands);
}

int team_for(const Kernel& kernel) {
  const double row = loops::estimate(row_of(kernel));
  const bool recalls_much = count_of<loops::Recall>(kernel) > 0 && row > most_recalled_per_thread;
  // Where neighbouring points are neighbours in memory, a thread for each is what coalesces.
  const bool by_columns = kernel.lanes == loops::Lanes::Grid && !kernel.ordered;
  if (2 * row < warp_size || (by_columns && !recalls_much)) return 1;
  if (kernel.ordered && loops::estimate(points_of(kernel)) >= threads_to_fill) return 1;
  // The rows of all the teams that run at once must stay in the cache from one loop to the next.
  if (std::ranges::count(kernel.sections, true, &loops::Section::is_loop) > 1) {
    int team = warp_size;
    while (team < block_size && row > team * revisited_per_thread) team *= 2;
    return team;
  }
  return row <= warp_size * most_recalled_per_thread ? warp_size : block_size;
}

int width_for(const Kernel& kernel, int team) {
  const bool has_loops = kernel.rank() > kernel.grid_rank;
  if (kernel.rank() == 0 || kernel.ordered || (has_loops && team == 1)) return 1;
  std::size_t widest = 0;
  for (const loops::Section& section : kernel.sections) {
    for (const Statement& statement : section.statements) {
      if (section.is_loop != has_loops || !is_contiguous(statement)) continue;
      const auto& registers = statement.results.empty() ? statement.operands : statement.results;
      widest = std::max(widest, registers.size() * size_of(kernel.registers[registers[0]]));
    }
  }
  int width = widest == 0 ? 1 : std::min<int>(widest_access / widest, 8);
  while (width > 1 && (loops::is_at_most(kernel.extents.back(), width - 1) ||
                       (has_loops && loops::is_at_most(row_of(kernel), team * width / 2)))) {
    width /= 2;
  }
  return width;
}

std::optional<int> axis_to_tile(const Kernel& kernel) {
  // Where stores collide, the order of the threads is as near to that of the points as can be.
  if (kernel.rank() > kernel.grid_rank || kernel.collides) return std::nullopt;
  for (const loops::Section& section : kernel.sections) {
    for (const Statement& access : section.statements) {
      if (!access.affine() || std::holds_alternative<loops::Evaluate>(access.operation)) continue;
      const Sizes& strides = access.affine()->strides;
      const auto axis = std::ranges::find(strides, Size(parts_in(access))) - strides.begin();
      if (axis + 1 < kernel.rank() && strides.back() != 0 && !is_contiguous(access) &&
          !loops::is_at_most(kernel.extents[axis], tile_rows - 1)) {
        return axis;
      }
    }
  }
  return std::nullopt;
}

std::int64_t threads_of(const Kernel& kernel, const Mapping& mapping,
                        std::span<const std::int64_t> symbols) {
  std::vector<std::int64_t> extents = evaluate(kernel.extents, symbols);
  if (!extents.empty()) extents.back() = divide_up(extents.back(), mapping.width);
  if (const std::optional<int> axis = mapping.tiled_axis)
    extents[*axis] = divide_up(extents[*axis], tile_rows) * tile_rows;
  std::int64_t threads = mapping.team;
  for (int axis = 0; axis < kernel.grid_rank; ++axis) threads *= extents[axis];
  return threads;
}

}  // namespace

bool is_contiguous(const Statement& access) {
  const auto* store = std::get_if<loops::Store>(&access.operation);
  if (store ? store->add : !std::holds_alternative<loops::Load>(access.operation)) return false;
  const loops::Affine& offset = *access.affine();
  return offset.terms.empty() && !offset.strides.empty() &&
         offset.strides.back() == parts_in(access);
}

Mapping map_kernel(const Kernel& kernel, std::int64_t split_from) {
  Mapping mapping{.team = team_for(kernel),
                  .tiled_axis = axis_to_tile(kernel),
                  .buffers = loops::buffers_of(kernel)};
  std::ranges::sort(mapping.buffers);
  mapping.buffers.erase(std::ranges::unique(mapping.buffers).begin(), mapping.buffers.end());
  mapping.width = width_for(kernel, mapping.team);
  mapping.loops = std::ranges::count(kernel.sections, true, &loops::Section::is_loop);
  mapping.folds = count_of<loops::Accumulate>(kernel);

  mapping.compensates =
      !kernel.ordered && !loops::is_at_most(row_of(kernel), loops::longest_single_sum);

  const Size points = points_of(kernel);
  const bool is_full =
      points.is_constant() && points.constant() * mapping.team >= threads_to_fill / 2;
  mapping.may_split = mapping.loops > 0 && !kernel.ordered &&
                      count_of<loops::Recall>(kernel) == 0 && !is_full &&
                      !loops::is_at_most(row_of(kernel), (2 * mapping.team * split_from) - 1);
  return mapping;
}

std::int64_t largest_count(const Kernel& kernel, const Mapping& mapping,
                           std::span<const std::int64_t> symbols) {
  return std::max(threads_of(kernel, mapping, symbols) * mapping.width,
                  row_of(kernel).evaluate(symbols));
}

Launch shape_launch(const Kernel& kernel, const Mapping& mapping,
                    std::span<const std::int64_t> symbols) {
  const std::int64_t threads = threads_of(kernel, mapping, symbols);
  return {.blocks = divide_up(threads, mapping.most_threads()),
          .threads = static_cast<int>(std::min<std::int64_t>(
              divide_up(threads, warp_size) * warp_size, mapping.most_threads())),
          .races = kernel.collides};
}

std::int64_t count_splits(const Kernel& kernel, const Mapping& mapping,
                          std::span<const std::int64_t> symbols, std::int64_t split_from,
                          std::int64_t room) {
  const std::int64_t worthwhile = row_of(kernel).evaluate(symbols) / (mapping.team * split_from);
  return std::clamp<std::int64_t>(std::min(room, worthwhile), 1, most_splits);
}

}  // namespace conformance::compiler::cuda
