#include "backends/compiler/loops/cut_folds.h"

#include <algorithm>

#include "backends/compiler/ir/rewrite.h"
#include "backends/compiler/loops/plan.h"
#include "backends/compiler/loops/sizes.h"

namespace conformance::compiler::loops {
namespace {

/// Smaller folds gain nothing from being cut up.
constexpr std::int64_t smallest_shared_fold = 1 << 16;

/// Summing down the columns of a matrix would stride through memory. Partial sums let the kernel
/// go along the rows, and so fuse with others that do.
bool suits_partial_sums(Value value, const Axes& axes) {
  int last = value.rank() - 1;
  while (value.sizes()[last] == 1) --last;
  if (std::ranges::count(axes, last) > 0 || is_at_most(value.sizes()[last], 15)) return false;
  // The partial sums have to be small beside the matrix, or else small outright.
  const Size count = product(value.sizes());
  const Size rows = count_over(value.sizes(), axes);
  if (rows.is_constant()) {
    return rows.constant() >= 8 * max_tasks && !is_at_most(count, smallest_shared_fold);
  }
  return is_at_most(count.divided_by(rows).value_or(count), smallest_shared_fold);
}

Value partial_sums(Value value, const Axes& axes) {
  Type type = value.type();
  for (const int axis : axes) type.sizes[axis] = 1;
  type.sizes[axes.front()] = max_tasks;
  Builder& builder = value.builder();
  return builder.add(Primitive::Reduce, type, {value, builder.constant(type, 0)},
                     Fold{Combiner::Sum, axes});
}

/// A large fold to one element has no grid to share among threads, so it gets one.
Value fold_in_pieces(Combiner combiner, Value value, const Axes& axes) {
  const Size count = count_over(value.sizes(), axes);
  const std::optional<Size> piece = count.divided_by(max_tasks);
  if (!piece || count != product(value.sizes()) || is_at_most(count, smallest_shared_fold)) {
    return reduce(combiner, value, axes);
  }
  const Value pieces = reduce(combiner, reshape(value, {max_tasks, *piece}), {1});
  return reshape(reduce(combiner, pieces, {0}), Sizes(value.rank(), 1));
}

Value cut_fold(Value value, const Fold& fold) {
  if (fold.combiner == Combiner::Sum && suits_partial_sums(value, fold.axes)) {
    return reduce(fold.combiner, partial_sums(value, fold.axes), {fold.axes.front()});
  }
  return fold_in_pieces(fold.combiner, value, fold.axes);
}

}  // namespace

Graph cut_folds(Graph graph) {
  const auto is_long = [&](const Node& node, const auto& nodes) {
    return node.primitive == Primitive::Reduce && node.operands.size() == 1 &&
           !is_at_most(product(nodes[node.operands[0]].type.sizes), smallest_shared_fold);
  };
  if (std::ranges::none_of(graph.nodes, [&](const Node& node) { return is_long(node, graph); }))
    return graph;
  return rewrite(graph, [&](Value node) {
    return is_long(node.node(), node.builder())
               ? cut_fold(node.operand(0), Fold(node.node().get<Fold>()))
               : node;
  });
}

}  // namespace conformance::compiler::loops
