#include "generators/compile_options.h"

#include <algorithm>

#include "program/caller.h"
#include "program/error.h"
#include "program/flow/construct.h"
#include "program/inputs.h"

namespace conformance {
namespace {

/// Dynamo leaves some `out=` calls to eager.
bool may_break_graph(const Statement* statement) {
  return find_operator(statement->op)->has(Trait::BreaksGraph) || statement->keyword("out");
}

template <typename Action>
std::int64_t count_steps(const Program& program) {
  return std::ranges::count_if(program.steps, [](const Step& step) { return step.as<Action>(); });
}

bool applies(Relevance relevance, const Sketch& sketch) {
  const Program& program = sketch.program;
  switch (relevance) {
    case Relevance::Any: return true;
    case Relevance::Complex: return sketch.has_complex_value;
    case Relevance::Backward: return count_steps<Backward>(program) > 0;
    case Relevance::InnerBackward:
      return constructs_in(program.functions.front()).contains("gradients");
    case Relevance::SeveralCalls: return count_steps<Call>(program) > 1;
    case Relevance::Transform: return has_outer_transform(program);
    case Relevance::Large: return has_large_tensor(program);
    case Relevance::Inference:
      // Such switches take the state to be constant.
      return sketch.inference && !program.state.empty() && count_steps<SetState>(program) == 0 &&
             count_steps<Mutate>(program) == 0 &&
             !has_side_effects(program, program.functions.front());
  }
  throw InternalError("not a kind of program");
}

}  // namespace

CompileOptions draw_compile_options(const Sketch& sketch, const Style& style) {
  Choices& choices = style.choices();
  CompileOptions options;
  if (style.happens(Chance::Dynamic)) {
    // With one call, sizes are static anyway.
    options.dynamic = count_steps<Call>(sketch.program) == 1 || choices.chance(0.8);
  }
  const Program& program = sketch.program;
  const auto raises = [](const Step& step) { return step.raises && step.as<Call>(); };
  options.fullgraph =
      style.happens(Chance::Fullgraph) && !sketch.breaks_graph &&
      std::ranges::none_of(program.steps, raises) &&
      std::ranges::none_of(operators_in(program.functions.front().body), may_break_graph);
  for (const SwitchRule& rule : style.switches()) {
    if (applies(rule.relevance, sketch) && choices.chance(rule.chance)) {
      options.switches[rule.name] = choices.pick(rule.values);
    }
  }
  return options;
}

}  // namespace conformance
