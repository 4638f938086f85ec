#pragma once

#include <optional>
#include <vector>

#include "backends/compiler/loops/index.h"
#include "backends/compiler/loops/view.h"

namespace conformance::compiler::loops {

/// A position in `Fusion::elements`.
using ElementId = int;

/// A store of `value` to `point` of `view`.
struct Write {
  ElementId value;
  View view;
  Point point;
  bool add = false;
};

/// Loop axes, each named by the atom of its position.
using LoopAxes = std::vector<AtomId>;

/// A kernel in the making: an iteration space, and what is written in it. What varies along an
/// inner axis runs in a loop, and everything else once for each point of the grid.
struct Nest {
  LoopAxes axes;
  /// Those of `axes` that folds run along.
  LoopAxes inner;
  bool ordered = false;
  bool collides = false;
  /// How many operations it computes.
  int size = 0;
  std::vector<Write> writes;

  LoopAxes grid() const;
  /// Code generators take more than linear time in the length of a loop body.
  bool is_full() const { return size >= 400; }
};

/// Those of `axes` that are not in `removed`.
LoopAxes without(LoopAxes axes, const LoopAxes& removed);

Sizes extents_of(const Atoms& atoms, const LoopAxes& axes);

/// The point that runs over `sizes`, given a loop axis for each size that isn't 1.
Point point_over(const LoopAxes& axes, const Sizes& sizes);

/// Whether a nest does so little work that compiling it costs more than running it.
bool is_tiny(const Atoms& atoms, const Nest& nest);

/// Whether a nest without inner axes should accept `inner`. A large one needs a grid to share among
/// threads, and rows that lie together in memory.
bool can_loop_over(const Atoms& atoms, const Nest& nest, const LoopAxes& inner);

/// So few columns leave a part of a warp idle.
inline constexpr std::int64_t narrow_columns = 31;

/// Whether a warp could run down neighbouring columns, which suits a GPU as well as rows do.
bool has_wide_columns(const Atoms& atoms, const Nest& nest, const LoopAxes& inner);

/// The axes that repeat a statement at `point`, if the nest's inner axes are `inner`.
LoopAxes axes_around(const Atoms& atoms, const Nest& nest, const LoopAxes& inner,
                     const Point& point);

}  // namespace conformance::compiler::loops
