#pragma once

#include <optional>
#include <vector>

#include "backends/compiler/loops/view.h"

namespace conformance::compiler::loops {

/// Whether an elementwise primitive takes many times as long as a multiplication.
bool is_costly(Primitive primitive);

/// What fusion wants to know about all that lies beneath a node.
struct Traits {
  /// Computing it again from the inputs costs no more than storing and loading it.
  bool is_cheap = false;
  /// It is a `Reduce`, or follows from one by elementwise steps.
  bool follows_reduction = false;
  /// Where it lies, if it is a view of an input. Input `i` is buffer `i`.
  std::optional<View> view;
  /// The axis along which what it is computed from lies closest in memory, or -1 if none does.
  int near_axis = -1;
};

/// Whether a `Matmul` is best computed as its transpose, because its larger factor lies so.
bool suits_columns(const Node& product, const std::vector<Traits>& traits);

std::vector<Traits> traits_of(const Graph& graph);

}  // namespace conformance::compiler::loops
