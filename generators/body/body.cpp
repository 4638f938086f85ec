#include "generators/body/body.h"

#include <algorithm>

#include "generators/evaluation/hazards.h"
#include "program/flow/writes.h"
#include "program/running_statistics.h"

namespace conformance {

Body::Body(Sketch& sketch, const Style& style, Evaluator& evaluator)
    : sketch_(sketch),
      style_(style),
      evaluator_(evaluator),
      function_(sketch.program.functions.emplace_back(Function{.name = "fn"})) {
  replay();
}

bool Body::replay() {
  evaluator_.reset();
  frame_.emplace(evaluator_, style_.limits().forbidden, sketch_.special,
                 Modes{.grad = !sketch_.inference && !sketch_.inference_mode,
                       .inference = sketch_.inference_mode,
                       .autocast = sketch_.autocast});
  for (const Input& input : sketch_.inputs) frame_->define_input(input.name, create(input.value));
  for (const Statement& statement : function_.body) {
    if (!succeeded(frame_->perform(statement))) return false;
  }
  for (Local& local : locals_) local.value = &frame_->value_of(local.name);
  return true;
}

EagerValue Body::create(const Argument& input) {
  if (const auto* number = input.as<Scalar>()) return evaluator_.create(*number);
  const Tensor& tensor = sketch_.program.tensor(input.as<Variable>()->name);
  return evaluator_.create(tensor,
                           evaluator_.allocate(sketch_.program.storage(tensor.storage).data));
}

const Local& Body::local(const Argument& variable) const {
  return *std::ranges::find(locals_, variable.as<Variable>()->name, &Local::name);
}

std::string Body::unused_name(std::initializer_list<const char*> names) const {
  for (int round = 1;; ++round) {
    for (std::string name : names) {
      if (round > 1) name += std::to_string(round);
      if (!frame_->scope().contains(name)) return name;
    }
  }
}

const Local& Body::declare(Input input) {
  if (input.state) {
    sketch_.program.state.push_back({input.name, *input.state, input.value});
  } else {
    function_.parameters.push_back(input.name);
  }
  locals_.push_back({.name = input.name,
                     .value = &frame_->define_input(input.name, create(input.value)),
                     .input = true,
                     .reserved = input.recipe && !input.recipe->is_data()});
  sketch_.inputs.push_back(std::move(input));
  return locals_.back();
}

const Local& Body::add_input(const Recipe& recipe) {
  using enum StateKind;
  Input input{.recipe = recipe};
  if (style_.happens(Chance::State)) {
    const StateKind owned = recipe.requires_grad ? Parameter : Buffer;
    input.state = style_.choices().pick(
        {Global, Global, Attribute, ClassAttribute, Submodule, owned, owned, owned, owned});
    input.name = input.state == Parameter ? unused_name({"weight", "gain"})
                 : input.state == Buffer  ? unused_name({"buffer"})
                                          : unused_name({"table"});
  } else if (recipe.indices) {
    input.name = unused_name({"index"});
  } else {
    switch (category_of(recipe.dtype)) {
      case Category::Bool: input.name = unused_name({"mask"}); break;
      case Category::Integer: input.name = unused_name({"n", "m", "k"}); break;
      case Category::Floating: input.name = unused_name({"x", "y", "a", "b", "c", "d"}); break;
      case Category::Complex: input.name = unused_name({"z", "w", "u", "v", "p", "q"}); break;
    }
  }
  const Tensor& tensor = add_drawn_tensor(
      sketch_.program, input.state ? input.name + "_1" : input.name, recipe, style_.choices());
  input.value = variable(tensor.name);
  return declare(std::move(input));
}

const Local& Body::add_input(const Scalar& scalar, bool as_state) {
  Input input{.value = literal(scalar)};
  if (as_state || style_.happens(Chance::State)) {
    using enum StateKind;
    input.state =
        style_.choices().pick({Global, Global, Attribute, Attribute, ClassAttribute, Submodule});
  }
  input.name = input.state ? unused_name({"factor"}) : unused_name({"s", "r"});
  return declare(std::move(input));
}

bool Body::is_writable(const Local& local) const {
  if (local->scalar || local.reserved || frame_->is_saved(*local.value)) return false;
  if (style_.limits().avoids(Facility::InputWrites) && views_input(local)) return false;
  return !(local->requires_grad && views_input(local) && frame_->modes().records()) &&
         can_be_written(*local.value, frame_->scope());
}

std::string Body::new_name(std::string_view stem) {
  return std::string(stem) + std::to_string(names_++);
}

void Body::note_effects(const Statement& statement, const std::vector<EagerValue>& results) {
  const Operator* op = find_operator(statement.op);
  const std::vector<std::string> names = operands(statement);
  for (Local& local : locals_) {
    if (std::ranges::count(names, local.name) == 0) continue;
    local.pending &= op && op->has(Trait::ReadsShapeOnly);
    sketch_.has_complex_value |= is_complex(local->dtype());
  }
  for (const EagerValue& result : results) sketch_.has_complex_value |= is_complex(result.dtype());
  // A write through a view is checked by whatever next reads the view's base.
  for (const std::string& target : written_variables(statement)) {
    std::ranges::find(locals_, frame_->value_of(target).storage, [](const Local& local) {
      return local->storage;
    })->pending = true;
  }
}

bool Body::is_avoided(const Statement& statement) {
  const GeneratorLimits& limits = style_.limits();
  if (limits.avoided.empty()) return false;
  const auto is_input = [&](const std::string& name) {
    return frame_->views_input(frame_->value_of(name));
  };
  if (limits.avoids(Facility::InputWrites) &&
      std::ranges::any_of(written_variables(statement), is_input)) {
    return true;
  }
  const auto tensor_of = [&](const std::string& name) {
    const auto found = std::ranges::find(locals_, name, &Local::name);
    return found == locals_.end() || (*found)->scalar ? nullptr : &(*found)->values;
  };
  return first_common(demands_of(statement, tensor_of), limits.avoided).has_value();
}

bool Body::append(Statement statement) {
  constexpr std::size_t max_results = 6;
  if (is_avoided(statement)) return false;
  Trial trial = frame_->run(statement);
  if (!succeeded(trial) || trial->results.size() > max_results) return false;
  if (trial->results.empty() && !mutates(statement)) return false;
  note_effects(statement, trial->results);
  frame_->keep(statement, trial->results);
  if (mutates(statement) && updated_statistics(statement).empty()) trial->results.clear();
  for (EagerValue& result : trial->results) {
    assume(statement.results.emplace_back(new_name("t")), std::move(result));
  }
  function_.body.push_back(std::move(statement));
  return true;
}

bool Body::append_construct(Statement statement) {
  if (!succeeded(frame_->perform(statement))) return false;
  // A tensor still awaits its reader when only its description has been asked for.
  for (Local& local : locals_) {
    if (local->scalar && std::ranges::count(operands(statement), local.name) > 0) {
      local.pending = false;
    }
  }
  for (const std::string& name : statement.results) {
    if (frame_->holds_value(name)) {
      locals_.push_back({.name = name, .value = &frame_->value_of(name), .pending = true});
    }
  }
  function_.body.push_back(std::move(statement));
  return true;
}

void Body::append_helper(Statement definition) {
  frame_->perform(definition);
  append_unseen(std::move(definition));
}

const Local& Body::assume(const std::string& name, EagerValue value) {
  return locals_.emplace_back(
      Local{.name = name, .value = &frame_->define(name, std::move(value)), .pending = true});
}

const Local& Body::assume(const std::string& name, const Scalar& value) {
  return assume(name, evaluator_.create(value));
}

void Body::set_pending(const Local& local, bool pending) {
  std::ranges::find(locals_, local.name, &Local::name)->pending = pending;
}

void Body::hide(const std::string& name) {
  locals_.erase(std::ranges::find(locals_, name, &Local::name));
}

Block Body::enclose(const std::function<void()>& fill, bool exports) {
  const std::size_t statements = function_.body.size();
  const std::size_t locals = locals_.size();
  fill();
  Block block(std::make_move_iterator(function_.body.begin() + statements),
              std::make_move_iterator(function_.body.end()));
  function_.body.resize(statements);
  std::size_t position = 0;
  locals_.remove_if(
      [&](const Local& local) { return position++ >= locals && !local.input && !exports; });
  return block;
}

void Body::append_raising(Statement statement) {
  note_effects(statement, {});
  function_.returns.push_back(statement.results.emplace_back(new_name("t")));
  function_.body.push_back(std::move(statement));
  sketch_.raises = true;
}

Body::Checkpoint Body::checkpoint() const {
  std::vector<bool> pending;
  for (const Local& local : locals_) pending.push_back(local.pending);
  return {std::move(pending),
          function_.body.size(),
          sketch_.inputs.size(),
          function_.parameters.size(),
          sketch_.program.state.size(),
          sketch_.program.tensors.size(),
          names_};
}

void Body::roll_back(const Checkpoint& checkpoint) {
  const std::vector<bool>& pending = checkpoint.pending;
  for (; locals_.size() > pending.size(); locals_.pop_back()) frame_->forget(locals_.back().name);
  auto flag = pending.begin();
  for (Local& local : locals_) local.pending = *flag++;
  names_ = checkpoint.names;
  function_.body.resize(checkpoint.statements);
  sketch_.inputs.resize(checkpoint.inputs);
  function_.parameters.resize(checkpoint.parameters);
  sketch_.program.state.resize(checkpoint.state);
  sketch_.program.tensors.resize(checkpoint.tensors);
  sketch_.program.storages.resize(checkpoint.tensors);
}

void Body::finish() {
  std::vector<std::string> returns;
  for (const Local& local : locals_) {
    // An input is checked whether it is returned or not.
    const bool wanted =
        local.input ? !local->scalar && style_.happens(Chance::ExtraReturn, local.pending ? 4 : 0.2)
                    : local.pending || style_.happens(Chance::ExtraReturn);
    if (wanted) returns.push_back(local.name);
  }
  function_.returns.insert(function_.returns.begin(), returns.begin(), returns.end());
  if (function_.returns.empty()) {
    const auto pending = std::ranges::find_if(locals_, &Local::pending);
    function_.returns.push_back((pending == locals_.end() ? locals_.back() : *pending).name);
  }
}

}  // namespace conformance
