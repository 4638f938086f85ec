#include "backends/compiler/frontend/graph_break.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "backends/compiler/frontend/explain.h"
#include "program/running_statistics.h"

namespace conformance::compiler::frontend {
namespace {

std::set<std::string> written_variables(const Statement& statement) {
  if (const std::vector<std::string> names = updated_statistics(statement); !names.empty()) {
    return {names.begin(), names.end()};
  }
  if (!mutates(statement)) return {};
  const Argument* out = statement.keyword("out");
  if (out == nullptr && statement.arguments.empty()) return {};
  const std::vector<std::string> names =
      operands({.arguments = {out != nullptr ? *out : statement.arguments.front()}});
  return {names.begin(), names.end()};
}

struct Operand {
  std::string name;
  Tensor tensor;
  bool written = false;
};

struct Sharing {
  /// For each value, the first operand or value in the same memory, counting operands first.
  std::vector<std::size_t> memories;
  std::map<std::size_t, std::size_t> returned_operands;

  friend bool operator==(const Sharing&, const Sharing&) = default;
};

/// Runs the fallback and appends the values that it gives.
struct EagerAction {
  Fallback fallback;
  Statement statement;
  std::optional<DType> autocast;
  std::vector<EagerOperand> operands;
  std::vector<Slot> slots;
  /// As it was when this was traced.
  std::shared_ptr<std::optional<Sharing>> expected = std::make_shared<std::optional<Sharing>>();

  bool operator()(Frame& frame) const {
    std::vector<EagerOperand> bound = operands;
    std::vector<const Memory*> memories;
    const auto note = [&](const Datum& datum) {
      const auto* array = std::get_if<Array>(&datum);
      memories.push_back(array != nullptr ? array->memory.get() : nullptr);
      if (array == nullptr) return memories.size() - 1;
      return static_cast<std::size_t>(std::ranges::find(memories, memories.back()) -
                                      memories.begin());
    };
    for (std::size_t index = 0; index < bound.size(); ++index) {
      bound[index].value = frame.slots[slots[index]];
      note(bound[index].value);
    }
    EagerResults results;
    try {
      results = fallback(statement, bound, autocast);
    } catch (const ProgramError&) {
      // Only tracing knows which writes precede the statement, so a replay gives way to it.
      if (*expected) return false;
      throw;
    }
    Sharing sharing{.returned_operands = results.returned_operands};
    for (Datum& value : results.values) {
      sharing.memories.push_back(note(value));
      frame.slots.push_back(std::move(value));
    }
    frame.eager_backwards.push_back(std::move(results.backward));
    if (!*expected) *expected = sharing;
    return sharing == *expected;
  }
};

class GraphBreak {
 public:
  GraphBreak(TraceState& state, const Statement& statement)
      : state_(state), scope_(state.scope), statement_(statement) {
    const std::set<std::string> written = written_variables(statement);
    for (const std::string& name : operands(statement)) {
      if (std::ranges::count(operands_, name, &Operand::name) > 0) continue;
      operands_.push_back(
          {name, as_passed(state, statement, state.variables.at(name)), written.contains(name)});
    }
  }

  Tensors run(std::string_view reason) {
    const bool recorded = std::ranges::any_of(
        operands_, [&](const Operand& operand) { return is_tracked(operand.tensor); });
    for (const Operand& operand : operands_) {
      if (operand.written) check_writable(state_, operand.tensor, false);
      note_operand(operand.tensor);
    }
    const EagerAction action = make_action();
    eager_.index = static_cast<int>(scope_.recording.frame().eager_backwards.size());
    eager_.first_node = scope_.stager.builder().size();
    if (recorded) history_ = state_.tape.add({});
    Slot slot = scope_.recording.next_slot();
    scope_.recording.append({ActionKind::Eager,
                             fmt::format("{}, into ${}: {}", describe(statement_), slot, reason),
                             action});

    for (const Operand& operand : operands_) known_.push_back(operand.tensor);
    Tensors results;
    const Sharing& sharing = action.expected->value();
    for (std::size_t index = 0; index < statement_.results.size(); ++index, ++slot) {
      const std::size_t first = sharing.memories.at(index);
      if (sharing.returned_operands.contains(index) && !state_.modes.records() &&
          !mutates(statement_)) {
        note_value(slot, {});
        results.push_back(known_[sharing.returned_operands.at(index)]);
      } else {
        results.push_back(take_result(slot, first < known_.size() ? known_[first] : Tensor()));
      }
      known_.push_back(results.back());
    }
    for (const Operand& operand : operands_) {
      if (operand.written) take_write(slot++, operand.tensor);
    }
    for (const Tensor tensor : known_) eager_.snapshots.push_back(snapshot_of(tensor));
    if (history_) state_.tape.histories[*history_].eager = eager_;
    return results;
  }

 private:
  bool is_tracked(Tensor tensor) const { return state_.modes.records() && tensor.requires_grad(); }

  void note_operand(Tensor tensor) {
    eager_.operands.push_back(is_tracked(tensor) ? tensor.value() : Value());
    eager_.operand_histories.push_back(is_tracked(tensor) ? tensor.history() : std::nullopt);
  }

  /// Puts whole storages in memory, so that the operands overlap as they would in eager.
  EagerAction make_action() {
    std::vector<Request> requests;
    std::map<const Storage*, Slot> positions;
    for (const Operand& operand : operands_) {
      Storage& storage = *operand.tensor->storage;
      if (operand.tensor.is_number() || positions.contains(&storage)) continue;
      if (const std::optional<Request> request = scope_.materialization(storage)) {
        positions[&storage] = static_cast<Slot>(requests.size());
        requests.push_back(*request);
      }
    }
    const Slot first = scope_.stager.launch(requests);

    EagerAction action{scope_.recording.options().fallback, statement_, state_.modes.autocast};
    for (const auto& [name, tensor, written] : operands_) {
      // The fallback runs outside `inference_mode`, where it could not write to such a tensor.
      const bool is_inference = tensor->is_inference && !state_.modes.inference;
      action.operands.push_back({name, {}, written, is_inference && !written});
      if (tensor.is_number()) {
        action.slots.push_back(scope_.stager.slot_of(*tensor->number));
        continue;
      }
      const auto position = positions.find(tensor->storage);
      const Slot memory =
          position == positions.end() ? *tensor->storage->slot : first + position->second;
      action.slots.push_back(scope_.stager.view(memory, tensor.layout(), is_tracked(tensor)));
    }
    return action;
  }

  /// Notes the next value, and returns its history.
  std::optional<HistoryId> note_value(Slot slot, Value value) {
    const bool tracked = value && history_ && scope_.recording.frame().array(slot).requires_grad;
    eager_.results.push_back(tracked ? value : Value());
    return eager_.result_histories.emplace_back(
        tracked ? std::optional(state_.tape.add({.parents = {*history_}})) : std::nullopt);
  }

  /// `neighbour` is a tensor whose memory the result shares, if there is one.
  Tensor take_result(Slot slot, Tensor neighbour) {
    if (std::holds_alternative<Scalar>(scope_.recording.frame().slots[slot])) {
      note_value(slot, {});
      return scope_.make(scope_.guards.observe_number(slot, true));
    }
    const Layout layout = scope_.guards.observe_array(slot);
    for (const auto& [name, tensor, written] : operands_) {
      if (!written || !neighbour || tensor->storage != neighbour->storage) continue;
      if (scope_.guards.equal(tensor.layout().offset, layout.offset)) {
        note_value(slot, {});
        return tensor;
      }
    }
    if (!neighbour) {
      const Tensor result = scope_.load(slot, layout);
      result->history = note_value(slot, result.value());
      return result;
    }
    if (!state_.modes.records()) {
      note_value(slot, {});
      return neighbour.reinterpreted(layout);
    }
    const Value value = scope_.stager.load(slot, layout);
    const std::optional<HistoryId> history = note_value(slot, value);
    const bool is_view = real_dtype(layout.dtype) == real_dtype(neighbour.dtype()) &&
                         history.has_value() == is_tracked(neighbour);
    const Tensor result =
        is_view ? neighbour.strided_view(layout) : neighbour.reinterpreted(layout);
    result->value = value;
    result->version = result->storage->version;
    result->history = history;

    return result;
  }

  void take_write(Slot slot, Tensor target) {
    const Frame& frame = scope_.recording.frame();
    if (frame.array(slot).sizes != evaluate(target.sizes(), frame.symbols)) {
      const Layout layout = scope_.guards.observe_array(slot);
      target = resize(state_, target, layout.sizes, layout.strides);
    }
    const Value value = scope_.stager.load(slot, scope_.guards.observe_array(slot, target.sizes()));
    const std::optional<HistoryId> history = note_value(slot, value);
    check_writable(state_, target, history.has_value());
    write(state_, target, value, history);
    known_.push_back(target);
  }

  TraceState& state_;
  Scope& scope_;
  const Statement& statement_;
  std::vector<Operand> operands_;
  /// The operands, then the values so far.
  Tensors known_;
  Break eager_;
  std::optional<HistoryId> history_;
};

}  // namespace

Tensors break_graph(TraceState& state, const Statement& statement, std::string_view reason) {
  return GraphBreak(state, statement).run(reason);
}

}  // namespace conformance::compiler::frontend
