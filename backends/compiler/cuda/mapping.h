#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backends/compiler/cuda/device.h"
#include "backends/compiler/loops/plan.h"

namespace conformance::compiler::cuda {

inline constexpr int warp_size = 32;
inline constexpr int block_size = 256;
inline constexpr int tile_rows = 8;
/// What a fold leaves for the next phase, at most.
inline constexpr int partial_bytes = 16;

/// How a kernel's iterations are dealt to threads.
///
/// Each point of the grid has a team, which shares its loops. If there are too few points to fill a
/// GPU, long loops are also split among blocks. The kernel is then launched once for each loop and
/// once more, and each phase joins the partial folds that the earlier ones left in memory.
struct Mapping {
  /// One thread, a warp or a block, which is then of this size.
  int team = 1;
  /// How many neighbours along the last axis a thread takes at once, to move 16 bytes at a time.
  int width = 1;
  bool may_split = false;
  /// Its loops are so long that a thread keeps what each float32 addition loses.
  bool compensates = false;
  /// An axis along which some access is contiguous, where it is not along the last. Neighbouring
  /// threads then take a tile, `tile_rows` long on this axis, and so use whole sectors of both.
  std::optional<int> tiled_axis;

  /// The kernel's parameters: these buffers and all the symbols, then, if it may split, the memory
  /// for partial folds, the number of splits and the phase.
  std::vector<loops::BufferId> buffers;
  int loops = 0;
  int folds = 0;

  int most_threads() const { return team > warp_size ? team : block_size; }
};

/// Work of `split_from` iterations for each member of a team is worth a split.
Mapping map_kernel(const loops::Kernel& kernel, std::int64_t split_from);

/// A bound on the threads of a launch, and on the iterations of a loop.
std::int64_t largest_count(const loops::Kernel& kernel, const Mapping& mapping,
                           std::span<const std::int64_t> symbols);

/// Whether a thread's neighbours in the access are adjacent in memory, whatever the data.
bool is_contiguous(const loops::Statement& access);

/// The blocks and threads for these sizes. It has no blocks if there is nothing to do.
Launch shape_launch(const loops::Kernel& kernel, const Mapping& mapping,
                    std::span<const std::int64_t> symbols);

/// For a kernel that may split. The GPU has `room` for so many of its grids at once, and a block
/// that had to wait for a second round would leave most of the GPU idle.
std::int64_t count_splits(const loops::Kernel& kernel, const Mapping& mapping,
                          std::span<const std::int64_t> symbols, std::int64_t split_from,
                          std::int64_t room);

}  // namespace conformance::compiler::cuda
