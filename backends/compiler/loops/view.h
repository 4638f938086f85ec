#pragma once

#include <optional>

#include "backends/compiler/ir/graph.h"

namespace conformance::compiler::loops {

/// A position in `Plan::buffers`.
using BufferId = int;

/// Where a value's elements lie. The offset and strides count real elements, so the imaginary part
/// of a complex element is one past its offset.
struct View {
  BufferId buffer = 0;
  Size offset;
  Sizes strides;

  friend bool operator==(const View&, const View&) = default;
};

/// How many real elements one element takes.
constexpr int parts_of(DType dtype) { return is_complex(dtype) ? 2 : 1; }

/// A view of a whole buffer, from strides that count elements of `dtype`.
View whole_view(BufferId buffer, DType dtype, Sizes strides);

/// The part of `view` that starts at `window.start`.
View windowed(View view, const Window& window);

/// The view of a movement node, given its first operand's, if strides can express it.
std::optional<View> view_of_result(const Graph& graph, const Node& node, View operand);

/// The view that a `Reshape`, `Permute` or `Flip`'s operand must have for the node to have
/// `result`, if strides can express it.
std::optional<View> view_of_operand(const Graph& graph, const Node& node, View result);

bool is_row_major(const View& view, const Type& type);

/// Whether, in a batch of matrices, each has either contiguous rows or contiguous columns, which
/// don't overlap.
bool is_blas_layout(const View& view, const Type& type);

}  // namespace conformance::compiler::loops
