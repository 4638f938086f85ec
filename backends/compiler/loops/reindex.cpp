#include "backends/compiler/loops/reindex.h"

namespace conformance::compiler::loops {

bool is_reindexing(Primitive primitive) {
  using enum Primitive;
  return primitive == Reshape || primitive == Permute || primitive == Broadcast ||
         primitive == Slice || primitive == Flip || primitive == Real || primitive == Imag;
}

Point reindex(Atoms& atoms, const Graph& graph, const Node& node, Point point) {
  const Sizes& from = graph[node.operands[0]].type.sizes;
  switch (node.primitive) {
    case Primitive::Reshape:
      return atoms.delinearize(atoms.linearize(point, row_major_strides(node.type.sizes)), from);
    case Primitive::Permute: {
      Point permuted(point.size());
      for (std::size_t axis = 0; axis < point.size(); ++axis) {
        permuted[node.get<Axes>()[axis]] = std::move(point[axis]);
      }
      return permuted;
    }
    case Primitive::Broadcast:
      for (std::size_t axis = 0; axis < point.size(); ++axis) {
        if (from[axis] == 1) point[axis] = {};
      }
      return point;
    case Primitive::Slice: {
      const auto& [axis, start, step] = node.get<Window>();
      point[axis] = point[axis] * step + Index{start};
      return point;
    }
    case Primitive::Flip: {
      const int axis = node.get<Axis>().index;
      point[axis] = point[axis] * -1 + Index{from[axis] - 1};
      return point;
    }
    default: return point;
  }
}

}  // namespace conformance::compiler::loops
