#include "generators/body.h"

#include <algorithm>

#include "generators/hazards.h"

namespace conformance {

Body::Body(Sketch& sketch, const Style& style, Evaluator& evaluator)
    : sketch_(sketch),
      style_(style),
      evaluator_(evaluator),
      function_(sketch.program.functions.emplace_back(Function{.name = "fn"})),
      frame_(evaluator, style.limits().forbidden, sketch.special) {
  evaluator.reset();
  evaluator.set_grad_enabled(!sketch.inference);
}

const Local& Body::local(const Argument& variable) const {
  return *std::ranges::find(locals_, variable.as<Variable>()->name, &Local::name);
}

std::string Body::unused_name(std::initializer_list<const char*> names) const {
  for (int round = 1;; ++round) {
    for (std::string name : names) {
      if (round > 1) name += std::to_string(round);
      if (!frame_.scope().contains(name)) return name;
    }
  }
}

const Local& Body::declare(Input input, EagerValue value) {
  if (input.state) {
    sketch_.program.state.push_back({input.name, *input.state, input.value});
  } else {
    function_.parameters.push_back(input.name);
  }
  locals_.push_back({.name = input.name,
                     .value = &frame_.define_input(input.name, std::move(value)),
                     .input = true,
                     .reserved = input.recipe && input.recipe->indices});
  sketch_.inputs.push_back(std::move(input));
  return locals_.back();
}

const Local& Body::add_input(const Recipe& recipe) {
  using enum StateKind;
  Input input{.recipe = recipe};
  if (style_.happens(Chance::State)) {
    const StateKind owned = recipe.requires_grad ? Parameter : Buffer;
    input.state = style_.choices().pick({Global, owned, owned});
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
  const std::size_t memory = evaluator_.allocate(sketch_.program.storages.back().data);
  return declare(std::move(input), evaluator_.create(tensor, memory));
}

const Local& Body::add_input(const Scalar& scalar) {
  Input input{.value = literal(scalar)};
  if (style_.happens(Chance::State)) input.state = StateKind::Global;
  input.name = input.state ? unused_name({"factor"}) : unused_name({"s", "r"});
  return declare(std::move(input), evaluator_.create(scalar));
}

bool Body::is_writable(const Local& local) const {
  if (local->scalar || local.reserved || saved_.contains(local->storage)) return false;
  return !(local->requires_grad && views_input(local)) &&
         can_be_written(*local.value, frame_.scope());
}

std::string Body::next_result_name() const {
  return "t" + std::to_string(locals_.size() - sketch_.inputs.size());
}

void Body::note_effects(const Statement& statement, const std::vector<EagerValue>& results) {
  const Operator& op = *find_operator(statement.op);
  const std::vector<std::string> names = operands(statement);
  std::vector<const EagerValue*> touched;
  for (Local& local : locals_) {
    if (std::ranges::count(names, local.name) == 0) continue;
    touched.push_back(local.value);
    local.pending &= op.has(Trait::ReadsShapeOnly);
  }
  // A write through a view is checked by whatever next reads the view's base.
  for (const EagerValue* target : written_values(statement, frame_.scope())) {
    std::ranges::find(locals_, target->storage, [](const Local& local) {
      return local->storage;
    })->pending = true;
  }
  for (const EagerValue& result : results) touched.push_back(&result);
  const bool saves = op.group != Group::View && !op.has(Trait::SavesNothing) &&
                     std::ranges::any_of(results, &EagerValue::requires_grad);
  for (const EagerValue* value : touched) {
    if (saves) saved_.insert(value->storage);
    sketch_.has_complex_value |= is_complex(value->dtype());
  }
}

bool Body::append(Statement statement) {
  constexpr std::size_t max_results = 6;
  Trial trial = frame_.run(statement);
  if (!succeeded(trial) || trial->results.size() > max_results) return false;
  if (trial->results.empty() && !mutates(statement)) return false;
  note_effects(statement, trial->results);
  if (mutates(statement)) trial->results.clear();
  for (EagerValue& result : trial->results) {
    const std::string& name = statement.results.emplace_back(next_result_name());
    locals_.push_back(
        {.name = name, .value = &frame_.define(name, std::move(result)), .pending = true});
  }
  function_.body.push_back(std::move(statement));
  return true;
}

void Body::append_raising(Statement statement) {
  note_effects(statement, {});
  function_.returns.push_back(statement.results.emplace_back(next_result_name()));
  function_.body.push_back(std::move(statement));
  sketch_.raises = true;
}

Body::Checkpoint Body::checkpoint() const {
  std::vector<bool> pending(locals_.size());
  for (std::size_t index = 0; index < pending.size(); ++index)
    pending[index] = locals_[index].pending;
  return {std::move(pending),           function_.body.size(),
          sketch_.inputs.size(),        function_.parameters.size(),
          sketch_.program.state.size(), sketch_.program.tensors.size()};
}

void Body::roll_back(const Checkpoint& checkpoint) {
  const std::vector<bool>& pending = checkpoint.pending;
  for (; locals_.size() > pending.size(); locals_.pop_back()) frame_.forget(locals_.back().name);
  for (std::size_t index = 0; index < pending.size(); ++index)
    locals_[index].pending = pending[index];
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
    function_.returns.push_back(std::ranges::find_if(locals_, &Local::pending)->name);
  }
}

}  // namespace conformance
