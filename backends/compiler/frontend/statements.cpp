#include "backends/compiler/frontend/statements.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "backends/compiler/frontend/autocast.h"
#include "backends/compiler/frontend/explain.h"
#include "backends/compiler/frontend/graph_break.h"
#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/lowerings/lowering.h"
#include "program/catalogue.h"

namespace conformance::compiler::frontend {
namespace {

/// PyTorch notices a partial overlap only between dense tensors.
bool overlaps_in_part(Tensor target, Tensor operand) {
  Guards& guards = target.guards();
  if (target == operand || target->storage != operand->storage || target.layout().is_empty() ||
      operand.layout().is_empty() || !is_dense(guards, target.layout()) ||
      !is_dense(guards, operand.layout())) {
    return false;
  }
  const auto bytes = [](Tensor tensor) {
    const auto width = static_cast<std::int64_t>(size_of(tensor.dtype()));
    const Size begin = tensor.layout().offset * width;
    return Sizes{begin, begin + (product(tensor.sizes()) * width)};
  };
  const Sizes written = bytes(target);
  const Sizes read = bytes(operand);
  if (guards.equal(written, read)) return !guards.equal(target.strides(), operand.strides());
  return guards.less(written[0], read[1]) && guards.less(read[0], written[1]);
}

void check_overlap(Tensor target, const Tensors& operands, Overlaps allowed) {
  if (allowed == Overlaps::Any) return;
  const Layout& layout = target.layout();
  for (int axis = 0; axis < layout.rank(); ++axis) {
    require(layout.strides[axis] != 0 || layout.sizes[axis] == 1 || layout.is_empty(),
            "more than one element of the written-to tensor is at one memory location");
  }
  const auto is_copied = [&](Tensor tensor) {
    return allowed == Overlaps::BehindBits && tensor.layout().has_conj_or_neg();
  };
  for (const Tensor operand : operands) {
    require(is_copied(target) || is_copied(operand) || !overlaps_in_part(target, operand),
            "an input overlaps part of the written-to tensor");
  }
}

/// Whether a tensor's storage came after the first `count` of its scope.
bool is_allocated_since(Tensor tensor, std::size_t count) {
  return std::ranges::any_of(tensor.scope().storages() | std::views::drop(count),
                             [&](const Storage& storage) { return &storage == tensor->storage; });
}

/// Eager notices this only once it has written.
void check_version_can_change(const TraceState& state, Tensor target) {
  require(state.modes.inference || !target->is_inference || target->has_own_version,
          "an inference tensor cannot be modified in place outside inference_mode");
}

/// A view is an inference tensor if its operand is, but eager makes `view(dtype)` afresh.
void note_inference(const TraceState& state, const Statement& statement, Tensor result,
                    std::size_t old_storages) {
  if (result.is_number()) return;
  const std::string_view name = base_name(statement.op);
  const bool is_cast = name == "view" && statement.arguments.back().as<DType>() != nullptr;
  if (is_cast || is_allocated_since(result, old_storages)) {
    result->is_inference = state.modes.inference;
  }
  if (name == "detach") result->has_own_version = !state.modes.inference;
}

/// A view that is made while nothing is recorded passes no gradient to its base. An operator that
/// returns one of its `operands` makes no view.
Tensor as_seen_by_autograd(const TraceState& state, Tensor result, const Tensors& operands) {
  if (state.modes.records() || std::ranges::count(operands, result) > 0) return result;
  const Tensor unseen = result.detached();
  const bool is_view = result->base != result.operator->() && !result->is_inference;
  unseen->unseen_base = result->base->unseen_base != nullptr ? result->base->unseen_base
                        : is_view                            ? result->base
                                                             : nullptr;
  return unseen;
}

/// With nothing to compute, many eager kernels return before they compare their operands' dtypes.
Tensors apply_or_decline(const Lowering& lowering, Call& call) {
  try {
    return apply(lowering, call);
  } catch (const ProgramError&) {
    const Tensors operands = call.operands();
    const auto is_empty = [](Tensor operand) { return operand.layout().is_empty(); };
    const auto differs = [&](Tensor operand) { return operand.dtype() != operands[0].dtype(); };
    lower_only_if(
        std::ranges::none_of(operands, is_empty) || std::ranges::none_of(operands, differs),
        "its operands differ in dtype, and one is empty");
    throw;
  }
}

/// One statement on its way through its lowering.
class Application {
 public:
  Application(TraceState& state, const Statement& statement, const Lowering& lowering,
              bool in_place)
      : state_(state),
        lowering_(lowering),
        call_(state, statement, lowering),
        in_place_(in_place) {}

  Tensors run() {
    const Tensor target = in_place_ ? call_.tensor("self") : call_.out();
    const bool is_composite = lowering_.saves == composite;
    if (is_composite && in_place_ && call_.is_recorded()) {
      throw NotLowered("its steps would save what it overwrites");
    }
    const std::size_t old_storages = state_.scope.storages().size();
    Tensors results = apply_or_decline(lowering_, call_);
    const auto is_new = [&](Tensor result) { return is_allocated_since(result, old_storages); };
    if (target) {
      if (results.size() != 1 || (!is_new(results[0]) && results[0] != target && in_place_)) {
        throw NotLowered("it changes a tensor's layout");
      }
      return {store(target, results[0])};
    }
    for (Tensor& result : results) {
      if (!is_new(result)) {
        result = as_seen_by_autograd(state_, result, call_.operands());
        continue;
      }
      TensorState& base = *result->base;
      if (call_.shares_node && is_inexact(result.dtype()) && !base.history &&
          std::ranges::any_of(results, &Tensor::requires_grad)) {
        base.history = state_.tape.add({});
      }
      if (is_composite) continue;
      if (is_inexact(result.dtype())) base.history = record(result);
      if (!base.history) base.value = detach(base.value);
    }
    return results;
  }

 private:
  /// The node that eager autograd would add, if any.
  std::optional<HistoryId> record(Tensor result) {
    if (!state_.modes.records() || lowering_.saves == no_gradient) return std::nullopt;
    History history;
    for (const Tensor operand : call_.operands()) {
      if (!operand.requires_grad()) continue;
      history.parents.push_back(*operand.history());
      require(operand->split_at.value_or(operand->storage->version) == operand->storage->version,
              "the base of one of several views from one call has been modified in place");
    }
    if (history.parents.empty()) return std::nullopt;
    if (call_.stops_gradient) history.parents.clear();
    const auto save = [&](Tensor tensor) {
      require(!tensor->is_inference, "an inference tensor cannot be saved for backward");
      history.saved.push_back(snapshot_of(tensor));
    };
    std::ranges::for_each(call_.also_saved, save);
    const auto any_requires_grad = [&](std::string_view name) {
      return std::ranges::any_of(call_.operands(name), &Tensor::requires_grad);
    };
    for (const std::string_view entry : words(call_.saves)) {
      const std::vector<std::string_view> names = words(entry, ':');
      if (names.size() > 1 && std::none_of(names.begin() + 1, names.end(), any_requires_grad)) {
        continue;
      }
      if (names[0] == "result") {
        save(result);
        history.saved.back().version += in_place_ ? 1 : 0;
      } else if (!in_place_ || names[0] != "self") {
        // An in-place form saves a copy of what it overwrites.
        std::ranges::for_each(call_.operands(names[0]), save);
      }
    }
    return state_.tape.add(std::move(history));
  }

  /// Returns the target, which is another tensor if it had to be resized.
  Tensor store(Tensor target, Tensor result) {
    // Eager looks at the target as it was given, before any resizing.
    check_overlap(target, call_.operands(), lowering_.overlaps);
    if (!target.guards().unify(target.sizes(), result.sizes())) {
      require(!in_place_, "a tensor of {} cannot hold a result of {}", target.layout().type(),
              result.layout().type());
      target = resize(state_, target, result.sizes(),
                      call_.copies_to_out ? row_major_strides(result.sizes()) : result.strides());
    }
    require(category_of(result.dtype()) <= category_of(target.dtype()),
            "result type {} cannot be cast to {}", result.dtype(), target.dtype());
    const Value values = convert(result.value(), target.dtype());
    if (lowering_.saves == no_gradient) {
      // Autograd does not see this write, so even a leaf takes it, and the old history stays.
      target.assign(detach(values), false);
      check_version_can_change(state_, target);
      return target;
    }
    const std::optional<HistoryId> history =
        is_inexact(target.dtype()) ? record(target) : std::nullopt;
    require(in_place_ || !state_.modes.records() || (!history && !target.requires_grad()),
            "out= does not support automatic differentiation");
    check_writable(state_, target, history.has_value());
    write(state_, target, history ? values : detach(values), history);
    return target;
  }

  TraceState& state_;
  const Lowering& lowering_;
  Call call_;
  bool in_place_;
};

Tensors lower(TraceState& state, const Statement& statement) {
  std::string_view name = base_name(statement.op);
  // An in-place form that has a row of its own makes its own writes.
  const bool in_place = name.ends_with('_') && find_lowering(name) == nullptr;
  if (in_place) name.remove_suffix(1);
  const Lowering* lowering = find_lowering(name);
  if (lowering == nullptr) throw NotLowered("it has no lowering");
  return Application(state, statement, *lowering, in_place).run();
}

/// The statement on operands that have been cast as autocast would have them.
Statement with_casts(TraceState& state, Statement statement) {
  const std::map<std::string, DType> casts =
      autocast_operands(statement, state.variables, *state.modes.autocast);
  for (const auto& [name, dtype] : casts) {
    const Statement cast{.op = "to", .arguments = {variable(name), {dtype}}};
    state.variables[name + "#cast"] = lower(state, cast).front();
  }
  for_each_leaf(statement, [&](Argument& argument) {
    auto* read = argument.as<Variable>();
    if (read != nullptr && casts.contains(read->name)) read->name += "#cast";
  });
  return statement;
}

}  // namespace

Tensors lower_statement(TraceState& state, const Statement& statement) {
  const std::size_t old_storages = state.scope.storages().size();
  Tensors results =
      state.modes.autocast ? lower(state, with_casts(state, statement)) : lower(state, statement);
  for (const Tensor result : results) note_inference(state, statement, result, old_storages);
  return results;
}

Tensor as_passed(TraceState& state, const Statement& statement, Tensor operand) {
  static const std::vector<std::string_view> hiding = words(
      "atleast_1d atleast_2d atleast_3d broadcast_tensors meshgrid cartesian_prod einsum type_as "
      "sum_to_size dropout feature_dropout alpha_dropout feature_alpha_dropout");
  const bool has_bit = !operand.is_number() && operand.layout().has_conj_or_neg();
  if (!has_bit || !state.modes.inference || statement.op.ends_with('_') ||
      std::ranges::count(hiding, base_name(statement.op)) == 0)
    return operand;
  const std::string name = fmt::format("#{}", state.variables.size());
  state.variables[name] = operand;
  return lower_statement(state, {.op = "clone", .arguments = {variable(name)}}).front();
}

void check_writable(const TraceState& state, Tensor target, bool recorded) {
  if (const TensorState* base = target->base->unseen_base; base != nullptr) {
    require(!state.modes.records() || !(recorded || base->history),
            "a view that was made with gradients off cannot be modified in place with them on");
  }
  if (!state.modes.records() || !(recorded || target.requires_grad())) return;
  require(!target->base->is_leaf, "a leaf that requires a gradient cannot be modified in place");
  require(!target->split_at, "one of several views from one call cannot be modified in place");
}

Tensor resize(TraceState& state, Tensor target, Sizes sizes, Sizes strides) {
  require(!target.requires_grad(), "a tensor that requires a gradient cannot be resized");
  Layout layout = target.layout();
  layout.sizes = std::move(sizes);
  layout.strides = std::move(strides);
  state.scope.make_room(*target->storage, layout);
  const Tensor resized = target.reinterpreted(std::move(layout));
  for (auto& [name, tensor] : state.variables) {
    if (tensor == target) tensor = resized;
  }
  return resized;
}

void write(TraceState& state, Tensor target, Value values, std::optional<HistoryId> history) {
  TensorState& base = *target->base;
  const bool recorded = history || (state.modes.records() && base.history);
  target.assign(values, recorded);
  check_version_can_change(state, target);
  if (!recorded) return;
  History joined;
  for (const auto& parent : {history, base.history}) {
    if (parent) joined.parents.push_back(*parent);
  }
  base.history = state.tape.add(std::move(joined));
}

void trace_statement(TraceState& state, const Statement& statement) {
  const std::size_t old_storages = state.scope.storages().size();
  Tensors results;
  try {
    results = lower_statement(state, statement);
  } catch (const NotLowered& reason) {
    const Operator* row = find_operator(base_name(statement.op));
    if (row != nullptr && row->has(Trait::BreaksGraph)) {
      note_break_for_result(state.scope.recording, statement);
    }
    if (!state.scope.recording.options().fallback) {
      throw Unsupported(
          fmt::format("{} needs the eager fallback: {}", statement.op, reason.what()));
    }
    results = break_graph(state, statement, reason.what());
    for (const Tensor result : results) note_inference(state, statement, result, old_storages);
  }
  if (statement.results.empty()) return;
  require(results.size() == statement.results.size(), "it has {} results, not {}", results.size(),
          statement.results.size());
  for (std::size_t index = 0; index < results.size(); ++index) {
    state.variables[statement.results[index]] = results[index];
  }
}

}  // namespace conformance::compiler::frontend
