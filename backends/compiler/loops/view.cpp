#include "backends/compiler/loops/view.h"

#include <utility>

#include "backends/compiler/loops/sizes.h"

namespace conformance::compiler::loops {
namespace {

std::optional<View> reshaped(View view, const Sizes& from, const Sizes& to) {
  // Axes that follow each other in memory form a run, which can be cut up in any way.
  struct Run {
    Size length;
    Size stride;
  };
  std::vector<Run> runs;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) continue;
    const Size& stride = view.strides[axis];
    if (!runs.empty() && runs.back().stride == stride * from[axis]) {
      runs.back() = {runs.back().length * from[axis], stride};
    } else {
      runs.push_back({from[axis], stride});
    }
  }
  view.strides.assign(to.size(), 0);
  for (std::size_t axis = to.size(); axis-- > 0;) {
    if (to[axis] == 1) continue;
    const std::optional<Size> rest =
        runs.empty() ? std::nullopt : runs.back().length.divided_by(to[axis]);
    if (!rest) return std::nullopt;
    view.strides[axis] = runs.back().stride;
    runs.back() = {*rest, runs.back().stride * to[axis]};
    if (*rest == 1) runs.pop_back();
  }
  return view;
}

View flipped(View view, const Node& node) {
  const int axis = node.get<Axis>().index;
  view.offset = view.offset + (view.strides[axis] * (node.type.sizes[axis] - 1));
  view.strides[axis] = view.strides[axis] * -1;
  return view;
}

}  // namespace

View whole_view(BufferId buffer, DType dtype, Sizes strides) {
  for (Size& stride : strides) stride = stride * parts_of(dtype);
  return {buffer, 0, std::move(strides)};
}

View windowed(View view, const Window& window) {
  Size& stride = view.strides[window.axis];
  view.offset = view.offset + (stride * window.start);
  stride = stride * window.step;
  return view;
}

std::optional<View> view_of_result(const Graph& graph, const Node& node, View operand) {
  const Sizes& from = graph[node.operands[0]].type.sizes;
  switch (node.primitive) {
    case Primitive::Reshape: return reshaped(std::move(operand), from, node.type.sizes);
    case Primitive::Permute: {
      View result{operand.buffer, operand.offset};
      for (const int axis : node.get<Axes>()) result.strides.push_back(operand.strides[axis]);
      return result;
    }
    case Primitive::Broadcast:
      for (std::size_t axis = 0; axis < from.size(); ++axis) {
        if (from[axis] == 1) operand.strides[axis] = 0;
      }
      return operand;
    case Primitive::Slice: return windowed(std::move(operand), node.get<Window>());
    case Primitive::Flip: return flipped(std::move(operand), node);
    default: return std::nullopt;
  }
}

std::optional<View> view_of_operand(const Graph& graph, const Node& node, View result) {
  switch (node.primitive) {
    case Primitive::Reshape:
      return reshaped(std::move(result), node.type.sizes, graph[node.operands[0]].type.sizes);
    case Primitive::Permute: {
      View operand = result;
      const Axes& axes = node.get<Axes>();
      for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        operand.strides[axes[axis]] = result.strides[axis];
      }
      return operand;
    }
    case Primitive::Flip: return flipped(std::move(result), node);
    default: return std::nullopt;
  }
}

bool is_row_major(const View& view, const Type& type) {
  const View dense = whole_view(view.buffer, type.dtype, row_major_strides(type.sizes));
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (type.sizes[axis] != 1 && view.strides[axis] != dense.strides[axis]) return false;
  }
  return true;
}

bool is_blas_layout(const View& view, const Type& type) {
  const int parts = parts_of(type.dtype);
  const auto has_contiguous = [&](int along, int across) {
    const std::optional<Size> leading = view.strides[across].divided_by(parts);
    return view.strides[along] == parts && leading && is_nonnegative(*leading - type.sizes[along]);
  };
  return has_contiguous(2, 1) || has_contiguous(1, 2);
}

}  // namespace conformance::compiler::loops
