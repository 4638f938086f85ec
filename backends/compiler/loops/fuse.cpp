// Fusion is one pass from the outputs to the inputs. By the time that it reaches a node, it knows
// all that is wanted of it: the elements that nests need, and the places that it must be stored.
// - Movement passes both on to its operand, with points and views transformed.
// - A cheap node is computed wherever it is needed.
// - Any other is computed once: where it is needed, if that nest visits each element once and can
//   run before the others that need it; otherwise in another nest of its shape. The rest load it.
// So code size is linear in the graph's, and no choice is ever undone.

#include "backends/compiler/loops/fuse.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "backends/compiler/loops/expand.h"
#include "backends/compiler/loops/precedence.h"
#include "backends/compiler/loops/sizes.h"
#include "backends/compiler/loops/traits.h"

namespace conformance::compiler::loops {
namespace {

/// Code generators take more than linear time in the length of a loop body.
constexpr int largest_nest = 400;
/// Each loop of a nest may repeat the work of those before it.
constexpr int most_chained_folds = 3;

using Steps = std::vector<StepId>;

/// A nest's need for an element of a node.
struct Demand {
  StepId nest;
  ElementId element;
  /// The nest visits every element of the node.
  bool complete;
  /// How many folds lie between it and the nest's writes.
  int folds = 0;
};

/// A place that a node must be stored, before any of `readers` runs.
struct Destination {
  View view;
  Steps readers;
  /// Nothing overwrites it afterwards, so the node can be loaded from there.
  bool lasting = true;
};

Sizes folded_sizes(const Graph& graph, const Node& node) {
  Sizes sizes;
  for (const int axis : node.get<Fold>().axes) {
    sizes.push_back(graph[node.operands[0]].type.sizes[axis]);
  }
  return sizes;
}

class Fuser {
 public:
  Fuser(const Graph& graph, bool merge)
      : graph_(graph),
        merge_(merge),
        traits_(traits_of(graph)),
        demands_(graph.size()),
        destinations_(graph.size()) {}

  Fusion run() && {
    for (int index = 0; const Input& input : graph_.inputs) {
      add_buffer(Buffer::Role::Input, index++, input.type);
    }
    for (int index = 0; const Output& output : graph_.outputs) {
      const Type& type = graph_[output.node].type;
      const BufferId buffer = add_buffer(Buffer::Role::Output, index++, type);
      store(output.node, {whole_view(buffer, type.dtype, output.strides)});
    }
    for (NodeId id = graph_.size(); id-- > 0;) {
      if (!demands_[id].empty() || !destinations_[id].empty()) visit(id);
    }
    for (const StepId step : order_.sorted()) fusion_.steps.push_back(std::move(steps_[step]));
    return std::move(fusion_);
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
      case Primitive::Matmul:
      case Primitive::Fft:
      case Primitive::Argsort: return call(id);
      default: break;
    }
    if (is_partial_sums(node)) return add_partial_sums(id);
    const bool is_free = is_source(node.primitive) || is_reindexing(node.primitive);
    is_free || (merge_ && traits_[id].is_cheap) ? compute_everywhere(id) : compute_once(id);
  }

  // Nodes that are computed element by element.

  void compute_everywhere(NodeId id) {
    const Node& node = graph_[id];
    for (Destination& destination : std::exchange(destinations_[id], {})) {
      if (std::optional<View> view = view_of_operand(graph_, node, destination.view)) {
        store(node.operands[0], {std::move(*view), destination.readers, destination.lasting});
      } else {
        copy(id, destination);
      }
    }
    for (const Demand& demand : demands_[id]) compute(demand);
  }

  void compute_once(NodeId id) {
    std::optional<Demand> home = adopt_demand(id);
    if (!home) home = new_home(id);
    std::erase_if(demands_[id], [&](const Demand& each) { return each.element == home->element; });
    if (!demands_[id].empty()) load_demands(id, lasting_destination(id));
    for (const Destination& destination : destinations_[id]) write(*home, destination);
    compute(*home);
  }

  /// A demand whose nest can compute the node for everyone. That nest may gain inner axes.
  std::optional<Demand> adopt_demand(NodeId id) {
    const Node& node = graph_[id];
    if (!merge_ || node.primitive == Primitive::Scan) return std::nullopt;
    const bool is_reduction = node.primitive == Primitive::Reduce;
    const bool is_stored = demands_[id].size() > 1 || !destinations_[id].empty();
    for (const Demand& demand : demands_[id]) {
      Nest& nest = nest_at(demand.nest);
      if (nest.size >= largest_nest || (is_stored && !demand.complete) ||
          !order_.can_precede(demand.nest, readers_of(id, demand.element))) {
        continue;
      }
      const LoopAxes used = atoms().positions_in(point_of(demand));
      // Repeating it is harmless if there is little to repeat, or if it can leave every loop.
      if (!is_stored && !is_reduction && (used.empty() || is_tiny(atoms(), nest))) return demand;

      LoopAxes inner = nest.inner;
      if (inner.empty() && traits_[id].follows_reduction) {
        const LoopAxes unused = without(nest.axes, used);
        if (can_loop_over(atoms(), nest, unused)) inner = unused;
      }
      if (!visits_once(demand, inner) || (is_reduction && !can_fold(demand, inner))) continue;
      nest.inner = std::move(inner);
      return demand;
    }
    return std::nullopt;
  }

  bool visits_once(const Demand& demand, const LoopAxes& inner) {
    const Point& point = point_of(demand);
    const LoopAxes around = axes_around(atoms(), nest_at(demand.nest), inner, point);
    if (atoms().is_linear(point)) return without(around, atoms().positions_in(point)).empty();
    return demand.complete &&
           product(extents_of(atoms(), around)) == product(node_of(demand).type.sizes);
  }

  bool can_fold(const Demand& demand, const LoopAxes& inner) {
    if (demand.folds >= most_chained_folds) return false;
    return inner.empty() ||
           (without(inner, atoms().positions_in(point_of(demand))) == inner &&
            extents_of(atoms(), inner) == squeeze(folded_sizes(graph_, node_of(demand))));
  }

  /// A demand for the whole node, in a nest that can run before all that read it.
  Demand new_home(NodeId id) {
    const Node& node = graph_[id];
    const Steps readers = readers_of(id);
    if (node.primitive != Primitive::Reduce && node.primitive != Primitive::Scan) {
      return demand_all(id, readers);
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
    const std::optional<StepId> shared = find_nest(readers, [&](const Nest& nest) {
      if (extents_of(atoms(), nest.axes) != squeeze(sizes)) return false;
      if (ordered != nest.ordered && !is_tiny(atoms(), nest)) return false;
      const LoopAxes inner = inner_of(nest);
      return nest.inner.empty() ? can_loop_over(atoms(), nest, inner) : nest.inner == inner;
    });
    const StepId step = shared ? *shared : add_nest(sizes);
    Nest& nest = nest_at(step);
    nest.inner = inner_of(nest);
    nest.ordered |= ordered;
    return demand(id, {step, 0, true},
                  point_over(ordered ? nest.axes : nest.grid(), node.type.sizes));
  }

  /// Makes the demand's nest compute its element, by demanding the operands.
  void compute(Demand wanted) {
    Element& element = fusion_.elements[wanted.element];
    const Node& node = graph_[element.node];
    if (node.primitive == Primitive::Input) element.source = traits_[element.node].view;
    if (is_source(node.primitive)) return;
    if (!is_reindexing(node.primitive)) ++nest_at(wanted.nest).size;

    Point point = element.point;
    std::span<const NodeId> operands = node.operands;
    if (node.primitive == Primitive::Gather) {
      point = indirect(point, node, demand(operands[1], wanted, point));
      operands = operands.first(1);
    } else if (node.primitive == Primitive::Reduce) {
      point = folding(nest_at(wanted.nest), node, point);
      ++wanted.folds;
    } else if (is_reindexing(node.primitive)) {
      point = reindexed(node, point);
    }
    wanted.complete &= node.primitive != Primitive::Gather && node.primitive != Primitive::Slice;
    const int part = node.primitive == Primitive::Imag ? 1 : 0;
    for (const NodeId operand : operands) {
      element.operands.push_back(demand(operand, wanted, point, part).element);
    }
  }

  /// `point`, with its coordinate on the axis of a gather or scatter taken from `indices`.
  Point indirect(Point point, const Node& node, const Demand& indices) {
    const int axis = node.get<Axis>().index;
    const Size& extent = graph_[node.operands[0]].type.sizes[axis];
    point[axis] = extent == 1 ? Index{} : atoms().data(indices.element, point, extent);
    return point;
  }

  /// `point`, with the nest's inner axes on the folded ones. A nest without any gets new ones.
  Point folding(Nest& nest, const Node& node, Point point) {
    const Sizes sizes = folded_sizes(graph_, node);
    const bool is_new = nest.inner.empty();
    if (is_new) {
      for (const Size& size : squeeze(sizes)) nest.inner.push_back(atoms().position(size));
      nest.axes.insert(nest.axes.end(), nest.inner.begin(), nest.inner.end());
    }
    const Point along = point_over(nest.inner, sizes);
    const Axes& folded = node.get<Fold>().axes;
    for (std::size_t each = 0; each < folded.size(); ++each) point[folded[each]] = along[each];
    return point;
  }

  /// The point of the operand that a reindexing node shows at `point`.
  Point reindexed(const Node& node, Point point) {
    const Sizes& from = graph_[node.operands[0]].type.sizes;
    switch (node.primitive) {
      case Primitive::Reshape:
        return atoms().delinearize(atoms().linearize(point, row_major_strides(node.type.sizes)),
                                   from);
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

  // Nodes that are put together in memory.

  /// Has the operands of a `Concat` or `Complex` stored side by side.
  void assemble(NodeId id) {
    const Node& node = graph_[id];
    if (!demands_[id].empty()) load_demands(id, lasting_destination(id));
    for (Destination& destination : destinations_[id]) {
      View& view = destination.view;
      for (const NodeId operand : node.operands) {
        store(operand, destination);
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
    Destination target = sole_destination(id);
    if (!is_empty(node.operands[1])) {
      const View window = windowed(target.view, node.get<Window>());
      target = {target.view, {copy(node.operands[1], {window, target.readers})}, false};
    }
    store(node.operands[0], target);
  }

  void scatter(NodeId id) {
    const Node& node = graph_[id];
    Destination target = sole_destination(id);
    if (!is_empty(node.operands[1])) {
      const Sizes& sizes = graph_[node.operands[1]].type.sizes;
      const Demand all{add_nest(sizes), 0, true};
      Nest& nest = nest_at(all.nest);
      nest.collides = true;
      const Point point = point_over(nest.axes, sizes);
      nest.writes.push_back({demand(node.operands[2], all, point).element, target.view,
                             indirect(point, node, demand(node.operands[1], all, point)),
                             node.primitive == Primitive::ScatterAdd});
      order_.precede(all.nest, target.readers);
      target = {target.view, {all.nest}, false};
    }
    store(node.operands[0], target);
  }

  void add_partial_sums(NodeId id) {
    const Node& node = graph_[id];
    const Destination target = sole_destination(id);
    const Demand terms = demand_all(node.operands[0], target.readers);
    const Axes& folded = node.get<Fold>().axes;
    Point point = point_of(terms);
    for (const int axis : folded) point[axis] = {};
    point[folded.front()] = atoms().task(max_tasks);
    nest_at(terms.nest).writes.push_back({terms.element, target.view, point, true});
    order_.precede(terms.nest, target.readers);
    store(node.operands[1], {target.view, {terms.nest}, false});
  }

  void call(NodeId id) {
    const Node& node = graph_[id];
    const Destination target = sole_destination(id, /*row_major=*/true);
    const bool is_product = node.primitive == Primitive::Matmul;
    Call call{.primitive = node.primitive,
              .direction = is_product ? Direction::Forward : node.get<Direction>(),
              .result = {node.type, target.view}};
    const StepId step = order_.add_step();
    order_.precede(step, target.readers);
    for (const NodeId operand : node.operands) {
      const Type& type = graph_[operand].type;
      std::optional<View> view = traits_[operand].view;
      if (!view || !(is_product ? is_blas_layout(*view, type) : is_row_major(*view, type))) {
        view = add_temporary(type);
        store(operand, {*view, {step}});
      }
      call.operands.push_back({type, *view});
    }
    steps_.emplace_back(std::move(call));
  }

  // Destinations.

  void store(NodeId id, Destination destination) {
    if (!is_empty(id)) destinations_[id].push_back(std::move(destination));
  }

  void write(const Demand& value, const Destination& destination) {
    nest_at(value.nest).writes.push_back({value.element, destination.view, point_of(value)});
    order_.precede(value.nest, destination.readers);
  }

  /// Has some nest, which it returns, write the whole node to `destination`.
  StepId copy(NodeId id, const Destination& destination) {
    const Demand value = demand_all(id, destination.readers);
    write(value, destination);
    return value.nest;
  }

  Destination& lasting_destination(NodeId id) {
    std::vector<Destination>& all = destinations_[id];
    const auto found = std::ranges::find_if(all, &Destination::lasting);
    return found != all.end() ? *found : all.emplace_back(add_temporary(graph_[id].type));
  }

  /// The one place in which to build a node. Whatever else wants the node gets it from there.
  Destination sole_destination(NodeId id, bool row_major = false) {
    const Type& type = graph_[id].type;
    std::vector<Destination> all = std::exchange(destinations_[id], {});
    const bool is_read = all.size() > 1 || !demands_[id].empty();
    auto target = std::ranges::find_if(all, [&](const Destination& each) {
      return (each.lasting || !is_read) && (!row_major || is_row_major(each.view, type));
    });
    if (target == all.end()) target = all.insert(target, {add_temporary(type)});
    for (const Destination& other : all) {
      if (&other != &*target) copy(id, other);
    }
    load_demands(id, *target);
    return *target;
  }

  // Demands.

  /// The demand for `id` at `point` in the nest of `user`, whose other fields it inherits.
  Demand demand(NodeId id, Demand user, const Point& point, int part = 0) {
    for (Demand& known : demands_[id]) {
      const Element& element = fusion_.elements[known.element];
      if (known.nest == user.nest && element.part == part && element.point == point) {
        known.complete |= user.complete;
        known.folds = std::max(known.folds, user.folds);
        return known;
      }
    }
    user.element = static_cast<ElementId>(fusion_.elements.size());
    fusion_.elements.push_back({id, point, part});
    return demands_[id].emplace_back(user);
  }

  /// A demand for each element once, in a nest that can run before `readers`.
  Demand demand_all(NodeId id, const Steps& readers) {
    const Sizes& sizes = graph_[id].type.sizes;
    const Sizes extents = squeeze(sizes);
    const auto spans = [&](const LoopAxes& axes) { return extents_of(atoms(), axes) == extents; };
    const std::optional<StepId> shared = find_nest(
        readers, [&](const Nest& nest) { return spans(nest.axes) || spans(nest.grid()); });
    const StepId step = shared ? *shared : add_nest(sizes);
    const Nest& nest = nest_at(step);
    return demand(id, {step, 0, true},
                  point_over(spans(nest.axes) ? nest.axes : nest.grid(), sizes));
  }

  void load_demands(NodeId id, Destination& source) {
    for (const Demand& demand : demands_[id]) {
      fusion_.elements[demand.element].source = source.view;
      source.readers.push_back(demand.nest);
    }
  }

  /// The steps that need a node in memory, if the demand for `computed` is met without it.
  Steps readers_of(NodeId id, ElementId computed = -1) const {
    Steps readers;
    for (const Demand& demand : demands_[id]) {
      if (demand.element != computed) readers.push_back(demand.nest);
    }
    for (const Destination& destination : destinations_[id]) {
      readers.insert(readers.end(), destination.readers.begin(), destination.readers.end());
    }
    return readers;
  }

  // Nests and buffers.

  std::optional<StepId> find_nest(const Steps& readers, const auto& suits) const {
    if (!merge_) return std::nullopt;
    for (auto step = static_cast<StepId>(steps_.size()); step-- > 0;) {
      const Nest* nest = std::get_if<Nest>(&steps_[step]);
      if (nest != nullptr && !nest->collides && nest->size < largest_nest &&
          order_.can_precede(step, readers) && suits(*nest)) {
        return step;
      }
    }
    return std::nullopt;
  }

  StepId add_nest(const Sizes& sizes) {
    Nest nest;
    for (const Size& size : squeeze(sizes)) nest.axes.push_back(atoms().position(size));
    steps_.emplace_back(std::move(nest));
    return order_.add_step();
  }

  BufferId add_buffer(Buffer::Role role, int index, const Type& type) {
    fusion_.buffers.push_back(
        {role, index, real_dtype(type.dtype), product(type.sizes) * parts_of(type.dtype)});
    return static_cast<BufferId>(fusion_.buffers.size()) - 1;
  }

  View add_temporary(const Type& type) {
    return whole_view(add_buffer(Buffer::Role::Temporary, 0, type), type.dtype,
                      row_major_strides(type.sizes));
  }

  Atoms& atoms() { return fusion_.atoms; }
  Nest& nest_at(StepId step) { return std::get<Nest>(steps_[step]); }
  const Point& point_of(const Demand& demand) { return fusion_.elements[demand.element].point; }
  const Node& node_of(const Demand& demand) {
    return graph_[fusion_.elements[demand.element].node];
  }
  bool is_empty(NodeId id) const { return product(graph_[id].type.sizes) == 0; }

  const Graph& graph_;
  const bool merge_;
  const std::vector<Traits> traits_;
  std::vector<std::vector<Demand>> demands_;
  std::vector<std::vector<Destination>> destinations_;
  std::deque<std::variant<Nest, Call>> steps_;
  Precedence order_;
  Fusion fusion_;
};

}  // namespace

Fusion fuse(const Graph& graph, bool merge) { return Fuser(graph, merge).run(); }

}  // namespace conformance::compiler::loops
