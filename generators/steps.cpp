#include "generators/steps.h"

#include <algorithm>

#include "generators/evaluation/rehearsal.h"
#include "program/edits.h"
#include "program/flow/combinator.h"
#include "program/flow/construct.h"

namespace conformance {
namespace {

constexpr int max_calls = 4;
constexpr int attempts_per_call = 4;
/// Of the inputs of all calls but the first. The judge keeps the values of every call at once.
constexpr std::int64_t max_repeated_elements = std::int64_t{1} << 19;

bool holds_data(const Input& input) { return input.recipe && input.recipe->is_data(); }

bool can_be_overwritten(const Input& input) {
  return holds_data(input) && input.recipe->layout.kind != Layout::Kind::Expanded;
}

/// Leaves and parameters are made by detaching, so a compiler cannot see what they are views of.
bool can_overlap(const Input& input) {
  return can_be_overwritten(input) && !input.recipe->requires_grad &&
         input.state != StateKind::Parameter && !is_required(input.recipe->domain) &&
         element_count(input.recipe->sizes) <= max_small_elements;
}

class Caller {
 public:
  Caller(Sketch& sketch, const Style& style, Evaluator& evaluator)
      : sketch_(sketch),
        program_(sketch.program),
        style_(style),
        choices_(style.choices()),
        rehearsal_(sketch, evaluator, style.limits().forbidden) {}

  bool add_steps() {
    rehearsal_.restart();
    if (sketch_.inference) add({SetGradMode{false}});
    if (sketch_.raises) return add({next_call(), true});

    const int calls = style_.happens(Chance::Repeat) ? draw_calls() : 1;
    // What a forward saves has to outlast the calls that follow it.
    const bool defers = calls > 1 && choices_.chance(0.15);
    const bool overlaps = style_.happens(Chance::Overlap, calls > 1 ? 0.3 : 1) &&
                          attempt([&] { return overlap_inputs() && add_call(!defers); });
    if (!overlaps && !add_call(!defers)) return false;

    const bool resizes = style_.happens(Chance::Resize) && !sketch_.has_rigid_sizes;
    for (int call = 1; call < calls && can_go_on(); ++call) {
      for (int tries = 0; tries < attempts_per_call; ++tries) {
        const bool last = tries + 1 == attempts_per_call;
        if (attempt([&] { return change_inputs(resizes && !last) && add_call(true); })) break;
      }
    }
    return !defers || (std::ranges::none_of(program_.steps, &Step::raises) && add_backward("out"));
  }

 private:
  int draw_calls() {
    std::int64_t elements = 1;
    for (const Input& input : sketch_.inputs) {
      if (input.recipe) elements += element_count(input.recipe->sizes);
    }
    return std::min(choices_.between(2, max_calls), 1 + max_repeated_elements / elements);
  }

  /// Nothing is judged after a call that raises in the midst of its side effects.
  bool can_go_on() const {
    const Step& last = program_.steps.back();
    return !last.raises ||
           (last.as<Call>() && !has_side_effects(program_, program_.functions.front()));
  }

  /// What these save for the backward is up to PyTorch, so a write before it has no one outcome.
  bool hides_saves() const {
    const Function& function = program_.functions.front();
    return !combinators_in(function).empty() || constructs_in(function).contains("checkpoint");
  }

  bool is_static() const { return style_.limits().avoids(Facility::DynamicSizes); }

  /// Undoes `change` if it returns false.
  bool attempt(const auto& change) {
    Sketch before = sketch_;
    if (change()) return true;
    sketch_ = std::move(before);
    rehearsal_.restart();
    return false;
  }

  /// Adds the step if it raises exactly when it is marked to.
  bool add(Step step) {
    const Trial trial = rehearsal_.perform(step);
    if (!trial || trial->error.has_value() != step.raises) return false;
    program_.steps.push_back(std::move(step));
    return true;
  }

  Call next_call() const {
    Call call{.name = fresh_name(program_, "out"), .function = program_.functions.front().name};
    for (const Input& input : sketch_.inputs) {
      if (!input.state) call.arguments.push_back(input.value);
    }
    return call;
  }

  bool add_call(bool with_backward) {
    const Call call = next_call();
    const Trial trial = rehearsal_.perform(Step{call});
    if (!trial) return false;
    program_.steps.push_back({call, trial->error.has_value()});
    return trial->error || !with_backward || add_backward(call.name);
  }

  /// Every output that has a gradient gets a cotangent. A compiler traces the backward of them all,
  /// even if nobody asks for it, so eager has to be seen to manage that.
  bool add_backward(const std::string& call) {
    const std::vector<EagerValue>& outputs = rehearsal_.outputs(call);
    if (!rehearsal_.grad_enabled() || std::ranges::none_of(outputs, &EagerValue::requires_grad)) {
      return true;
    }
    Backward backward{.call = call};
    for (const EagerValue& output : outputs) {
      std::optional<std::string>& cotangent = backward.cotangents.emplace_back();
      if (!output.requires_grad) continue;
      Recipe recipe{.dtype = output.dtype(), .sizes = output.sizes()};
      if (choices_.chance(0.3)) recipe.layout = draw_layout(style_, recipe.dtype, recipe.sizes);
      cotangent = draw_tensor("grad", recipe);
    }
    if (!style_.happens(Chance::MutateBeforeBackward) || hides_saves()) return add({backward});
    const Input* target = pick_input(can_be_overwritten);
    if (!target) return add({backward});

    // Only the mutation may be why the backward raises, so it is first seen to work without one.
    if (!succeeded(rehearsal_.perform(Step{backward}))) return false;
    rehearsal_.restart();
    if (!overwrite(*target)) return false;
    const Trial trial = rehearsal_.perform(Step{backward});
    if (trial) program_.steps.push_back({backward, trial->error.has_value()});
    return trial.has_value();
  }

  std::string draw_tensor(const std::string& stem, const Recipe& recipe) {
    return add_drawn_tensor(program_, fresh_name(program_, stem), recipe, choices_).name;
  }

  Input* pick_input(const auto& suits) {
    std::vector<Input*> inputs;
    for (Input& input : sketch_.inputs) {
      if (suits(input)) inputs.push_back(&input);
    }
    return inputs.empty() ? nullptr : choices_.pick(inputs);
  }

  void bind(Input& input, Argument value) {
    input.value = std::move(value);
    if (input.state) add({SetState{input.name, input.value}});
  }

  bool overwrite(const Input& input) {
    Recipe source = *input.recipe;
    source.layout = {};
    source.requires_grad = false;
    return add({Mutate{input.value.as<Variable>()->name, draw_tensor("update", source)}});
  }

  bool overlap_inputs() {
    Input* first = pick_input(can_overlap);
    Input* second = pick_input([&](const Input& input) {
      return first && &input != first && can_overlap(input) &&
             input.recipe->dtype == first->recipe->dtype;
    });
    if (!second) return false;
    if (first->recipe->sizes == second->recipe->sizes && choices_.chance(0.25)) {
      bind(*second, first->value);
      return true;
    }
    const std::pair names(fresh_name(program_, first->name), fresh_name(program_, second->name));
    add_overlapping_tensors(program_, names, *first->recipe, *second->recipe, choices_);
    bind(*first, variable(names.first));
    bind(*second, variable(names.second));
    return true;
  }

  /// One of the inputs' sizes and what it becomes. Equal sizes mostly have to stay equal.
  std::pair<std::int64_t, std::int64_t> draw_resize() {
    const Input* input =
        pick_input([](const Input& other) { return other.recipe && !other.recipe->sizes.empty(); });
    if (!input) return {};
    const std::int64_t size = choices_.pick(input->recipe->sizes);
    if (choices_.chance(0.15)) return {size, choices_.pick({0, 1, 1})};
    return {size, std::max<std::int64_t>(2, size + choices_.pick({-2, -1, 1, 2, 2, 3, 4, 8, 13}))};
  }

  bool change_tensor(Input& input, std::int64_t from, std::int64_t to) {
    Recipe& recipe = *input.recipe;
    const bool resized = from != to && (std::ranges::count(recipe.sizes, from) > 0 ||
                                        (recipe.indices && recipe.indices->bound == from));
    if (resized && !recipe.listed.empty()) return false;
    std::ranges::replace(recipe.sizes, from, to);
    if (recipe.indices && recipe.indices->bound == from) recipe.indices->bound = to;
    if (!resized && choices_.chance(0.4)) return true;
    if (!resized && can_be_overwritten(input) && choices_.chance(input.state ? 0.5 : 0.1)) {
      return overwrite(input);
    }
    if (holds_data(input) && !is_static() && style_.happens(Chance::Layout, 0.7)) {
      recipe.layout = draw_layout(style_, recipe.dtype, recipe.sizes);
    }
    if (recipe.requires_grad && style_.happens(Chance::SwitchGradMode, 0.5)) {
      recipe.requires_grad = false;
    }
    bind(input, variable(draw_tensor(input.name, recipe)));
    return true;
  }

  bool change_inputs(bool resizes) {
    const auto [from, to] = resizes ? draw_resize() : std::pair<std::int64_t, std::int64_t>{};
    // What the function has set must mostly be left for the next call to read.
    const std::set<std::string> set_inside = rebound_in(program_.functions.front().body);
    for (Input& input : sketch_.inputs) {
      if (input.recipe) {
        if (!change_tensor(input, from, to)) return false;
      } else if (!is_static() && choices_.chance(set_inside.contains(input.name) ? 0.2 : 0.9)) {
        bind(input, literal(draw_literal(style_, input.value.as<Scalar>()->category())));
      }
    }
    if (style_.happens(Chance::Overlap)) overlap_inputs();
    if (sketch_.differentiable && style_.happens(Chance::SwitchGradMode)) {
      add({SetGradMode{!rehearsal_.grad_enabled()}});
    }
    return true;
  }

  Sketch& sketch_;
  Program& program_;
  const Style& style_;
  Choices& choices_;
  Rehearsal rehearsal_;
};

}  // namespace

bool add_steps(Sketch& sketch, const Style& style, Evaluator& evaluator) {
  return Caller(sketch, style, evaluator).add_steps();
}

}  // namespace conformance
