#include "backends/compiler/loops/ledger.h"

#include <algorithm>
#include <utility>

#include "backends/compiler/loops/sizes.h"

namespace conformance::compiler::loops {

Ledger::Ledger(const Graph& graph, bool merge)
    : graph_(graph), merge_(merge), demands_(graph.size()), destinations_(graph.size()) {
  for (int index = 0; const Input& input : graph.inputs) {
    add_buffer(Buffer::Role::Input, index++, input.type);
  }
  for (int index = 0; const Output& output : graph.outputs) {
    const Type& type = graph[output.node].type;
    const BufferId buffer = add_buffer(Buffer::Role::Output, index++, type);
    store(output.node, {whole_view(buffer, type.dtype, output.strides)});
  }
}

Fusion Ledger::finish() && {
  for (const StepId step : order_.sorted()) fusion_.steps.push_back(std::move(steps_[step]));
  return std::move(fusion_);
}

StepId Ledger::add_nest(const Sizes& sizes) {
  Nest nest;
  for (const Size& size : squeeze(sizes)) nest.axes.push_back(atoms().position(size));
  steps_.emplace_back(std::move(nest));
  return order_.add_step();
}

StepId Ledger::add_call(Call call) {
  steps_.emplace_back(std::move(call));
  return order_.add_step();
}

BufferId Ledger::add_buffer(Buffer::Role role, int index, const Type& type) {
  fusion_.buffers.push_back(
      {role, index, real_dtype(type.dtype), product(type.sizes) * parts_of(type.dtype)});
  return static_cast<BufferId>(fusion_.buffers.size()) - 1;
}

View Ledger::add_temporary(const Type& type) {
  return whole_view(add_buffer(Buffer::Role::Temporary, 0, type), type.dtype,
                    row_major_strides(type.sizes));
}

std::optional<StepId> Ledger::find_nest(const Steps& readers,
                                        const std::function<bool(const Nest&)>& suits) const {
  if (!merge_) return std::nullopt;
  for (auto step = static_cast<StepId>(steps_.size()); step-- > 0;) {
    const Nest* nest = std::get_if<Nest>(&steps_[step]);
    if (nest != nullptr && !nest->collides && !nest->is_full() &&
        order_.can_precede(step, readers) && suits(*nest)) {
      return step;
    }
  }
  return std::nullopt;
}

Demand Ledger::demand(NodeId id, Demand user, const Point& point, int part) {
  for (Demand& known : demands_[id]) {
    if (known.nest == user.nest && element(known).part == part && element(known).point == point) {
      known.complete |= user.complete;
      known.folds = std::max(known.folds, user.folds);
      return known;
    }
  }
  user.element = static_cast<ElementId>(fusion_.elements.size());
  fusion_.elements.push_back({id, point, part});
  return demands_[id].emplace_back(user);
}

Demand Ledger::demand_all(NodeId id, const Steps& readers) {
  const Sizes& sizes = graph_[id].type.sizes;
  const Sizes extents = squeeze(sizes);
  const auto spans = [&](const LoopAxes& axes) { return extents_of(atoms(), axes) == extents; };
  const std::optional<StepId> shared =
      find_nest(readers, [&](const Nest& each) { return spans(each.axes) || spans(each.grid()); });
  const StepId step = shared ? *shared : add_nest(sizes);
  const Nest& home = nest(step);
  return demand(id, {step, 0, true}, point_over(spans(home.axes) ? home.axes : home.grid(), sizes));
}

void Ledger::load_demands(NodeId id, Destination& source) {
  for (const Demand& demand : demands_[id]) {
    element(demand).source = source.view;
    source.readers.push_back(demand.nest);
  }
}

Steps Ledger::readers_of(NodeId id, ElementId computed) const {
  Steps readers;
  for (const Demand& demand : demands_[id]) {
    if (demand.element != computed) readers.push_back(demand.nest);
  }
  for (const Destination& destination : destinations_[id]) {
    readers.insert(readers.end(), destination.readers.begin(), destination.readers.end());
  }
  return readers;
}

void Ledger::store(NodeId id, Destination destination) {
  if (!is_empty(id)) destinations_[id].push_back(std::move(destination));
}

void Ledger::write(const Demand& value, const Destination& destination) {
  nest(value.nest).writes.push_back({value.element, destination.view, element(value).point});
  order_.precede(value.nest, destination.readers);
}

StepId Ledger::copy(NodeId id, const Destination& destination) {
  const Demand value = demand_all(id, destination.readers);
  write(value, destination);
  if (is_complex(graph_[id].type.dtype)) {
    Destination beside = destination;
    beside.view.offset = beside.view.offset + 1;
    write(demand(id, value, Point(element(value).point), 1), beside);
  }
  return value.nest;
}

Destination& Ledger::lasting_destination(NodeId id) {
  std::vector<Destination>& all = destinations_[id];
  const auto found = std::ranges::find_if(all, &Destination::lasting);
  return found != all.end() ? *found : all.emplace_back(add_temporary(graph_[id].type));
}

Destination Ledger::sole_destination(NodeId id, bool row_major) {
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

}  // namespace conformance::compiler::loops
