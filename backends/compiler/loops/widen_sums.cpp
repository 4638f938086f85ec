#include "backends/compiler/loops/widen_sums.h"

#include <algorithm>

#include "backends/compiler/ir/rewrite.h"
#include "backends/compiler/loops/sizes.h"

namespace conformance::compiler::loops {

Graph widen_sums(Graph graph, bool scans_only) {
  const auto is_long = [&](const Node& node, const auto& nodes) {
    const bool counts =
        node.primitive == Primitive::Scan || (node.primitive == Primitive::Reduce && !scans_only);
    return counts && node.type.dtype == DType::Float32 &&
           node.get<Fold>().combiner == Combiner::Sum &&
           !is_at_most(count_over(nodes[node.operands[0]].type.sizes, node.get<Fold>().axes),
                       longest_single_sum);
  };
  if (std::ranges::none_of(graph.nodes, [&](const Node& node) { return is_long(node, graph); }))
    return graph;
  return rewrite(graph, [&](Value node) {
    if (!is_long(node.node(), node.builder())) return node;
    const Value terms = convert(node.operand(0), DType::Float64);
    return convert(repeat_on(node, {terms}, DType::Float64), DType::Float32);
  });
}

}  // namespace conformance::compiler::loops
