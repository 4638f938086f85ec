#include "backends/compiler/loops/nest.h"

#include <algorithm>

#include "backends/compiler/loops/sizes.h"

namespace conformance::compiler::loops {

LoopAxes Nest::grid() const { return without(axes, inner); }

LoopAxes without(LoopAxes axes, const LoopAxes& removed) {
  std::erase_if(axes, [&](AtomId axis) { return std::ranges::count(removed, axis) > 0; });
  return axes;
}

Sizes extents_of(const Atoms& atoms, const LoopAxes& axes) {
  Sizes extents;
  extents.reserve(axes.size());
  for (const AtomId axis : axes) extents.push_back(atoms[axis].extent);
  return extents;
}

Point point_over(const LoopAxes& axes, const Sizes& sizes) {
  Point point;
  auto next = axes.begin();
  for (const Size& size : sizes) point.push_back(size == 1 ? Index{} : Index::of(*next++));
  return point;
}

bool is_tiny(const Atoms& atoms, const Nest& nest) {
  return is_at_most(product(extents_of(atoms, nest.axes)), 4096);
}

bool can_loop_over(const Atoms& atoms, const Nest& nest, const LoopAxes& inner) {
  const bool is_row = inner.size() < nest.axes.size() &&
                      std::equal(inner.rbegin(), inner.rend(), nest.axes.rbegin());
  return is_row || is_tiny(atoms, nest);
}

bool has_wide_columns(const Atoms& atoms, const Nest& nest, const LoopAxes& inner) {
  return std::ranges::count(inner, nest.axes.back()) == 0 &&
         !is_at_most(atoms[nest.axes.back()].extent, narrow_columns);
}

LoopAxes axes_around(const Atoms& atoms, const Nest& nest, const LoopAxes& inner,
                     const Point& point) {
  const bool in_loop = without(inner, atoms.positions_in(point)).size() < inner.size();
  return in_loop ? nest.axes : without(nest.axes, inner);
}

}  // namespace conformance::compiler::loops
