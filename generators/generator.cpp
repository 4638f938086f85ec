#include "generators/generator.h"

#include "generators/compile_options.h"
#include "generators/endings.h"
#include "generators/patterns.h"
#include "generators/statements.h"
#include "generators/steps.h"
#include "generators/swarm.h"
#include "program/edits.h"
#include "program/error.h"

namespace conformance {
namespace {

constexpr int attempts_per_program = 200;
constexpr int attempts_per_statement = 8;

/// Returns whether there is any statement.
bool add_function(Sketch& sketch, const Style& style, Evaluator& evaluator) {
  Body body(sketch, style, evaluator);
  const bool invalid = style.happens(Chance::Invalid);
  // What comes before an error is never judged, so there is little of it.
  const int length = invalid ? style.statement_count() / 4 : style.statement_count();
  for (int attempts = attempts_per_statement * length;
       attempts > 0 && std::ssize(body.statements()) < length; --attempts) {
    const bool has_room = length - std::ssize(body.statements()) >= 3;
    if (has_room && style.happens(Chance::Pattern)) {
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
  if (body.statements().empty()) return false;
  body.finish();
  return true;
}

std::optional<Program> attempt_program(const Style& style, Evaluator& evaluator) {
  Sketch sketch{.differentiable = style.happens(Chance::Backward),
                .inference = style.happens(Chance::Inference),
                .special = style.happens(Chance::SpecialValues)};
  if (!add_function(sketch, style, evaluator) || !add_steps(sketch, style, evaluator)) {
    return std::nullopt;
  }
  remove_unused(sketch.program);
  sketch.program.options = draw_compile_options(sketch, style);
  return std::move(sketch.program);
}

}  // namespace

Generator::Generator(const GeneratorSettings& settings, Evaluator& evaluator)
    : swarm_(std::make_unique<Swarm>(settings)), evaluator_(evaluator) {
  // Settings that nothing satisfies are refused now, not in the middle of a campaign.
  generate(0, 0);
}

Generator::~Generator() = default;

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
