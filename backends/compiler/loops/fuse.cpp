// Fusion is one pass from the outputs to the inputs. By the time that it reaches a node, it knows
// all that is wanted of it: the elements that nests need, and the places that it must be stored.
// - Movement passes both on to its operand, with points and views transformed.
// - A cheap node is computed wherever it is needed.
// - Any other is computed once: where it is needed, if that nest visits each element once and can
//   run before the others that need it; otherwise in another nest of its shape. The rest load it.
// So code size is linear in the graph's, and no choice is ever undone.

#include "backends/compiler/loops/fuse.h"

#include <algorithm>
#include <span>
#include <utility>

#include "backends/compiler/loops/cut_folds.h"
#include "backends/compiler/loops/ledger.h"
#include "backends/compiler/loops/reindex.h"
#include "backends/compiler/loops/sizes.h"
#include "backends/compiler/loops/traits.h"

namespace conformance::compiler::loops {
namespace {

/// Each loop of a nest may repeat the work of those before it.
constexpr int most_chained_folds = 3;

Sizes folded_sizes(const Graph& graph, const Node& node) {
  Sizes sizes;
  for (const int axis : node.get<Fold>().axes) {
    sizes.push_back(graph[node.operands[0]].type.sizes[axis]);
  }
  return sizes;
}

/// Whether a reduction runs down many long columns, as the gradient of a broadcast row does.
bool sums_columns(const Graph& graph, const Node& node) {
  const Sizes& sizes = graph[node.operands[0]].type.sizes;
  return node.get<Fold>().axes.back() + 1 < std::ssize(sizes) &&
         !is_at_most(sizes.back(), narrow_columns) &&
         !is_at_most(product(folded_sizes(graph, node)), 255);
}

Transform transform_of(const Node& node) {
  if (const auto* direction = std::get_if<Direction>(&node.attribute)) {
    return {*direction, node.type.rank() - 1, node.type.sizes.back()};
  }
  return node.primitive == Primitive::Fft ? node.get<Transform>() : Transform{};
}

Call::Argument transposed(Call::Argument matrices) {
  std::swap(matrices.type.sizes[1], matrices.type.sizes[2]);
  std::swap(matrices.view.strides[1], matrices.view.strides[2]);
  return matrices;
}

class Fuser {
 public:
  Fuser(const Graph& graph, const ScheduleOptions& options)
      : graph_(graph),
        merge_(options.fuse),
        for_gpu_(options.for_gpu),
        traits_(traits_of(graph)),
        ledger_(graph, merge_) {}

  Fusion run() && {
    for (NodeId id = graph_.size(); id-- > 0;) {
      if (!ledger_.demands(id).empty() || !ledger_.destinations(id).empty()) visit(id);
    }
    return std::move(ledger_).finish();
  }

 private:
  void visit(NodeId id) {
    const Node& node = graph_[id];
    switch (node.primitive) {
      case Primitive::Complex:
      case Primitive::Concat: return assemble(id);
      case Primitive::Embed: return embed(id);
      case Primitive::Scatter:
      case Primitive::ScatterAdd: return scatter(id);
      case Primitive::Argsort: return call(id);
      default: break;
    }
    if (is_linear_algebra(node.primitive)) return call(id);
    if (is_partial_sums(node)) return add_partial_sums(id);
    const bool is_free = is_source(node.primitive) || is_reindexing(node.primitive);
    is_free || (merge_ && traits_[id].is_cheap) ? compute_everywhere(id) : compute_once(id);
  }

  // Nodes that are computed element by element.

  void compute_everywhere(NodeId id) {
    const Node& node = graph_[id];
    for (Destination& destination : std::exchange(ledger_.destinations(id), {})) {
      if (std::optional<View> view = view_of_operand(graph_, node, destination.view)) {
        ledger_.store(node.operands[0],
                      {std::move(*view), destination.readers, destination.lasting});
      } else {
        ledger_.copy(id, destination);
      }
    }
    for (const Demand& demand : ledger_.demands(id)) compute(demand);
  }

  void compute_once(NodeId id) {
    std::optional<Demand> home = adopt_demand(id);
    if (!home) home = new_home(id);
    std::erase_if(ledger_.demands(id),
                  [&](const Demand& each) { return each.element == home->element; });
    if (!ledger_.demands(id).empty()) ledger_.load_demands(id, ledger_.lasting_destination(id));
    for (const Destination& destination : ledger_.destinations(id)) {
      ledger_.write(*home, destination);
    }
    compute(*home);
  }

  /// A demand whose nest can compute the node for everyone. That nest may gain inner axes.
  std::optional<Demand> adopt_demand(NodeId id) {
    const Node& node = graph_[id];
    if (!merge_ || node.primitive == Primitive::Scan) return std::nullopt;
    const bool is_reduction = node.primitive == Primitive::Reduce;
    const bool is_stored = ledger_.demands(id).size() > 1 || !ledger_.destinations(id).empty();
    for (const Demand& demand : ledger_.demands(id)) {
      Nest& nest = ledger_.nest(demand.nest);
      if (nest.is_full() || (is_stored && !demand.complete) ||
          !ledger_.order().can_precede(demand.nest, ledger_.readers_of(id, demand.element))) {
        continue;
      }
      const LoopAxes used = atoms_.positions_in(ledger_.element(demand).point);
      // Repeating it is harmless if there is little to repeat, or if it can leave every loop.
      if (!is_stored && !is_reduction && (used.empty() || is_tiny(atoms_, nest))) return demand;

      LoopAxes inner = nest.inner;
      if (inner.empty() && traits_[id].follows_reduction) {
        const LoopAxes unused = without(nest.axes, used);
        if (can_loop_over(atoms_, nest, unused)) inner = unused;
      }
      if (!visits_once(demand, inner) || (is_reduction && !can_fold(demand, inner))) continue;
      // It does better beside the rest of what is computed from its matrix.
      if (for_gpu_ && is_reduction && inner.empty() && sums_columns(graph_, node)) continue;
      nest.inner = std::move(inner);
      return demand;
    }
    return std::nullopt;
  }

  bool visits_once(const Demand& demand, const LoopAxes& inner) {
    const Point& point = ledger_.element(demand).point;
    const LoopAxes around = axes_around(atoms_, ledger_.nest(demand.nest), inner, point);
    if (atoms_.is_linear(point)) return without(around, atoms_.positions_in(point)).empty();
    return demand.complete && product(extents_of(atoms_, around)) ==
                                  product(graph_[ledger_.element(demand).node].type.sizes);
  }

  bool can_fold(const Demand& demand, const LoopAxes& inner) {
    if (demand.folds >= most_chained_folds) return false;
    return inner.empty() ||
           (without(inner, atoms_.positions_in(ledger_.element(demand).point)) == inner &&
            extents_of(atoms_, inner) ==
                squeeze(folded_sizes(graph_, graph_[ledger_.element(demand).node])));
  }

  /// A demand for the whole node, in a nest that can run before all that read it.
  Demand new_home(NodeId id) {
    const Node& node = graph_[id];
    const Steps readers = ledger_.readers_of(id);
    if (node.primitive != Primitive::Reduce && node.primitive != Primitive::Scan) {
      return ledger_.demand_all(id, readers);
    }
    const Sizes& sizes = graph_[node.operands[0]].type.sizes;
    const Axes& folded = node.get<Fold>().axes;
    const bool ordered = node.primitive == Primitive::Scan;
    const auto inner_of = [&](const Nest& nest) {
      const Point point = point_over(nest.axes, sizes);
      LoopAxes inner;
      for (const int axis : folded) {
        if (sizes[axis] != 1) inner.push_back(point[axis].terms[0].atom);
      }
      return inner;
    };
    const std::optional<StepId> shared = ledger_.find_nest(readers, [&](const Nest& nest) {
      if (extents_of(atoms_, nest.axes) != squeeze(sizes)) return false;
      if (ordered != nest.ordered && !is_tiny(atoms_, nest)) return false;
      const LoopAxes inner = inner_of(nest);
      if (!nest.inner.empty()) return nest.inner == inner;
      return can_loop_over(atoms_, nest, inner) ||
             (for_gpu_ && !ordered && has_wide_columns(atoms_, nest, inner));
    });
    const StepId step = shared ? *shared : ledger_.add_nest(sizes);
    Nest& nest = ledger_.nest(step);
    nest.inner = inner_of(nest);
    nest.ordered |= ordered;
    return ledger_.demand(id, {step, 0, true},
                          point_over(ordered ? nest.axes : nest.grid(), node.type.sizes));
  }

  /// Makes the demand's nest compute its element, by demanding the operands.
  void compute(Demand wanted) {
    Element& element = ledger_.element(wanted);
    const Node& node = graph_[element.node];
    if (node.primitive == Primitive::Input) element.source = traits_[element.node].view;
    if (is_source(node.primitive)) return;
    if (!is_reindexing(node.primitive)) ++ledger_.nest(wanted.nest).size;

    Point point = element.point;
    std::span<const NodeId> operands = node.operands;
    if (node.primitive == Primitive::Gather) {
      point = indirect(point, node, ledger_.demand(operands[1], wanted, point));
      operands = operands.first(1);
    } else if (node.primitive == Primitive::Reduce) {
      point = folding(ledger_.nest(wanted.nest), node, point);
      ++wanted.folds;
    } else if (is_reindexing(node.primitive)) {
      point = reindex(atoms_, graph_, node, point);
    }
    wanted.complete &= node.primitive != Primitive::Gather && node.primitive != Primitive::Slice;
    const int part = node.primitive == Primitive::Imag ? 1 : 0;
    for (const NodeId operand : operands) {
      element.operands.push_back(ledger_.demand(operand, wanted, point, part).element);
    }
  }

  /// `point`, with its coordinate on the axis of a gather or scatter taken from `indices`.
  Point indirect(Point point, const Node& node, const Demand& indices) {
    const int axis = node.get<Axis>().index;
    const Size& extent = graph_[node.operands[0]].type.sizes[axis];
    point[axis] = extent == 1 ? Index{} : atoms_.data(indices.element, point, extent);
    return point;
  }

  /// `point`, with the nest's inner axes on the folded ones. A nest without any gets new ones.
  Point folding(Nest& nest, const Node& node, Point point) {
    const Sizes sizes = folded_sizes(graph_, node);
    const bool is_new = nest.inner.empty();
    if (is_new) {
      for (const Size& size : squeeze(sizes)) nest.inner.push_back(atoms_.position(size));
      nest.axes.insert(nest.axes.end(), nest.inner.begin(), nest.inner.end());
    }
    const Point along = point_over(nest.inner, sizes);
    const Axes& folded = node.get<Fold>().axes;
    for (std::size_t each = 0; each < folded.size(); ++each) point[folded[each]] = along[each];
    return point;
  }

  // Nodes that are put together in memory.

  /// Has the operands of a `Concat` or `Complex` stored side by side.
  void assemble(NodeId id) {
    const Node& node = graph_[id];
    if (!ledger_.demands(id).empty()) ledger_.load_demands(id, ledger_.lasting_destination(id));
    for (Destination& destination : ledger_.destinations(id)) {
      View& view = destination.view;
      for (const NodeId operand : node.operands) {
        ledger_.store(operand, destination);
        if (node.primitive == Primitive::Complex) {
          view.offset = view.offset + 1;
        } else {
          const int axis = node.get<Axis>().index;
          view = windowed(view, {axis, graph_[operand].type.sizes[axis]});
        }
      }
    }
  }

  void embed(NodeId id) {
    const Node& node = graph_[id];
    Destination target = ledger_.sole_destination(id);
    if (!ledger_.is_empty(node.operands[1])) {
      const View window = windowed(target.view, node.get<Window>());
      target = {target.view, {ledger_.copy(node.operands[1], {window, target.readers})}, false};
    }
    ledger_.store(node.operands[0], target);
  }

  void scatter(NodeId id) {
    const Node& node = graph_[id];
    Destination target = ledger_.sole_destination(id);
    if (!ledger_.is_empty(node.operands[1])) {
      const Sizes& sizes = graph_[node.operands[1]].type.sizes;
      const Demand all{ledger_.add_nest(sizes), 0, true};
      Nest& nest = ledger_.nest(all.nest);
      nest.collides = true;
      const Point point = point_over(nest.axes, sizes);
      nest.writes.push_back({ledger_.demand(node.operands[2], all, point).element, target.view,
                             indirect(point, node, ledger_.demand(node.operands[1], all, point)),
                             node.primitive == Primitive::ScatterAdd});
      ledger_.order().precede(all.nest, target.readers);
      target = {target.view, {all.nest}, false};
    }
    ledger_.store(node.operands[0], target);
  }

  void add_partial_sums(NodeId id) {
    const Node& node = graph_[id];
    const Destination target = ledger_.sole_destination(id);
    const Demand terms = ledger_.demand_all(node.operands[0], target.readers);
    const Axes& folded = node.get<Fold>().axes;
    Point point = ledger_.element(terms).point;
    for (const int axis : folded) point[axis] = {};
    point[folded.front()] = atoms_.task(max_tasks);
    ledger_.nest(terms.nest).writes.push_back({terms.element, target.view, point, true});
    ledger_.order().precede(terms.nest, target.readers);
    ledger_.store(node.operands[1], {target.view, {terms.nest}, false});
  }

  View add_temporary(const Type& type, bool by_columns) {
    if (!by_columns) return ledger_.add_temporary(type);
    const Type turned{type.dtype, {type.sizes[0], type.sizes[2], type.sizes[1]}};
    return transposed({turned, ledger_.add_temporary(turned)}).view;
  }

  void call(NodeId id) {
    const Node& node = graph_[id];
    const bool is_product = node.primitive == Primitive::Matmul;
    const bool by_columns =
        is_product && ledger_.destinations(id).empty() && suits_columns(node, traits_);
    if (by_columns) ledger_.store(id, {add_temporary(node.type, true)});
    const Destination target = ledger_.sole_destination(id, /*row_major=*/!by_columns);
    const StepId step = ledger_.add_call({.primitive = node.primitive,
                                          .transform = transform_of(node),
                                          .result = {node.type, target.view}});
    ledger_.order().precede(step, target.readers);
    for (const NodeId operand : node.operands) {
      const Type& type = graph_[operand].type;
      std::optional<View> view = traits_[operand].view;
      if (!view || !(is_product ? is_blas_layout(*view, type) : is_row_major(*view, type))) {
        view = add_temporary(type, is_product && traits_[operand].near_axis == 1);
        ledger_.store(operand, {*view, {step}});
      }
      ledger_.call(step).operands.push_back({type, *view});
    }
    if (!by_columns) return;
    Call& product = ledger_.call(step);
    product.operands = {transposed(product.operands[1]), transposed(product.operands[0])};
    product.result = transposed(product.result);
  }

  const Graph& graph_;
  const bool merge_;
  const bool for_gpu_;
  const std::vector<Traits> traits_;
  Ledger ledger_;
  Atoms& atoms_ = ledger_.atoms();
};

}  // namespace

Fusion fuse(const Graph& graph, const ScheduleOptions& options) {
  return Fuser(graph, options).run();
}

}  // namespace conformance::compiler::loops
