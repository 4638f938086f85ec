#include "generators/generator.h"

#include <algorithm>

#include "generators/body/endings.h"
#include "generators/body/patterns.h"
#include "generators/body/statements.h"
#include "generators/compile_options.h"
#include "generators/flow/constructs.h"
#include "generators/steps.h"
#include "generators/surroundings.h"
#include "generators/swarm.h"
#include "program/edits.h"
#include "program/error.h"
#include "program/python/idioms.h"

namespace conformance {
namespace {

constexpr int attempts_per_program = 200;
constexpr int attempts_per_statement = 8;

void choose_idioms(Function& function, const Style& style) {
  for (Statement* statement : statements_in(function.body)) {
    if (!style.happens(Chance::Idiom, statement->blocks.empty() ? 1 : 2)) continue;
    const std::vector<Idiom> idioms = idioms_of(*statement);
    if (!idioms.empty()) statement->idiom = style.choices().pick(idioms);
  }
}

/// Returns whether there is any operator.
bool add_function(Sketch& sketch, const Style& style, Evaluator& evaluator) {
  Body body(sketch, style, evaluator);
  const bool invalid = style.happens(Chance::Invalid);
  // What comes before an error is never judged, so there is little of it.
  const int length = invalid ? style.statement_count() / 4 : style.statement_count();
  // A construct counts as one statement, whatever leads up to it.
  int extra = 0;
  const auto room = [&] { return length + extra - static_cast<int>(body.statements().size()); };
  for (int attempts = attempts_per_statement * length; attempts > 0 && room() > 0; --attempts) {
    const int before = room();
    std::optional<bool> is_intact;
    if (style.happens(Chance::ControlFlow)) {
      is_intact = add_construct(body);
    } else if (!sketch.is_enclosed()) {
      // In a mode, a combinator has not the plain meaning that the reference gives it.
      is_intact = add_combinator(body);
    }
    if (is_intact) {
      if (!*is_intact) return false;
      extra += std::max(before - room() - 1, 0);
    } else if (room() >= 3 && style.happens(Chance::Pattern)) {
      add_pattern(body);
    } else {
      add_random_statement(body);
    }
  }
  if (invalid) {
    add_faulty_statement(body);
  } else {
    add_endings(body);
  }
  if (operator_count(sketch.program) == 0) return false;
  body.finish();
  choose_idioms(sketch.program.functions.front(), style);
  enclose_function(sketch);
  return true;
}

/// The results of `unsafe_split` and its like hide a write from autograd, which then has no answer.
bool may_hide_a_write(const Program& program) {
  const auto is_unsafe = [](const Statement* statement) {
    return plain_operator(statement->op).starts_with("unsafe_");
  };
  const auto writes = [](const Step& step) { return step.as<Mutate>() != nullptr; };
  const Block& body = program.functions.front().body;
  return std::ranges::any_of(operators_in(body), is_unsafe) &&
         (std::ranges::any_of(body, mutates) || std::ranges::any_of(program.steps, writes));
}

std::optional<Program> attempt_program(const Style& style, Evaluator& evaluator) {
  Sketch sketch{.differentiable = style.happens(Chance::Backward),
                .inference = style.happens(Chance::Inference),
                .special = style.happens(Chance::SpecialValues)};
  draw_enclosing_modes(sketch, style);
  if (!add_function(sketch, style, evaluator) || !add_steps(sketch, style, evaluator)) {
    return std::nullopt;
  }
  remove_unused(sketch.program);
  if (sketch.differentiable && may_hide_a_write(sketch.program)) return std::nullopt;
  sketch.program.options = draw_compile_options(sketch, style);
  sketch.program.options.switches.merge(draw_callers_switches(sketch, style));
  const Demands& avoided = style.limits().avoided;
  if (!avoided.empty() && first_common(demands_of(sketch.program), avoided)) return std::nullopt;
  return std::move(sketch.program);
}

}  // namespace

Generator::Generator(const GeneratorSettings& settings, Evaluator& evaluator)
    : whole_(std::make_shared<Swarm>(settings)), swarm_(whole_), evaluator_(evaluator) {
  // Settings that nothing satisfies are refused now, not in the middle of a campaign.
  generate(0, 0);
}

void Generator::avoid(const Demands& demands) {
  if (demands == swarm_->limits().avoided) return;
  swarm_ = demands.empty() ? whole_ : std::make_shared<Swarm>(whole_->without(demands));
}

std::optional<Program> Generator::attempt_probe(Choices& choices,
                                                const std::vector<std::string>& wanted) {
  Weighted<const Operator*> operators;
  const std::optional<Style> style = swarm_->draw_probe(choices, wanted, operators);
  return style ? attempt_program(*style, evaluator_) : std::nullopt;
}

Program Generator::generate(std::uint64_t seed, std::uint64_t index) {
  SeededChoices choices(seed, index);
  return generate(choices);
}

Program Generator::generate(Choices& choices) {
  for (int attempt = 0; attempt < attempts_per_program; ++attempt) {
    if (auto program = attempt_program(swarm_->draw(choices), evaluator_))
      return std::move(*program);
  }
  throw UserError("eager runs no program that the profile, operators and dtypes allow");
}

}  // namespace conformance
