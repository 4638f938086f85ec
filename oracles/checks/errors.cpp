#include <algorithm>

#include <fmt/format.h>

#include "oracles/checks/checks.h"
#include "oracles/reference.h"
#include "program/edits.h"

namespace conformance::checks {
namespace {

/// Drops the operators that write to no operand and whose results nothing reads.
void drop_dead_statements(Function& function) {
  const auto is_live = [&](const std::string& name) { return is_used(function, name); };
  for_each_block(function.body, [&](Block& block) {
    for (std::size_t index = block.size(); index-- > 0;) {
      const Statement& statement = block[index];
      if (statement.is_operator() && !mutates(statement) &&
          std::ranges::none_of(statement.results, is_live)) {
        block.erase(block.begin() + index);
      }
    }
  });
}

/// A compiler may drop dead code, and the errors that it would raise.
bool raises_in_live_code(Program program, std::size_t step) {
  for (std::size_t before = 0; before != operator_count(program);) {
    before = operator_count(program);
    for (Function& function : program.functions) drop_dead_statements(function);
  }
  const Execution execution = run_reference(program);
  return step < execution.size() && execution[step].raised;
}

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

/// Whether two messages have four words in a row in common, or all of a shorter one.
bool are_alike(std::string_view eager, std::string_view compiled) {
  std::vector<std::size_t> starts = {0};
  for (std::size_t index = 0; index < eager.size(); ++index) {
    if (eager[index] == ' ') starts.push_back(index + 1);
  }
  starts.push_back(eager.size() + 1);
  const std::size_t words = std::min<std::size_t>(4, starts.size() - 1);
  for (std::size_t first = 0; first + words < starts.size(); ++first) {
    const std::string_view phrase =
        eager.substr(starts[first], starts[first + words] - starts[first] - 1);
    if (compiled.find(phrase) != std::string_view::npos) return true;
  }
  return false;
}

Objection check_lost_error(const Evidence& evidence, std::size_t step) {
  const std::optional<Failure>& error = evidence.eager[step].raised;
  if (!error || evidence.compiled[step].raised) return std::nullopt;
  const std::string detail = fmt::format("nothing is raised where eager raises {}: {}", error->type,
                                         first_line(error->message));
  if (evidence.envelope.fragile(step)) {
    return inconclusive("rounding may decide an error", detail, step);
  }
  if (!raises_in_live_code(evidence.program, step) || gives_timely_gradient(evidence, step)) {
    return std::nullopt;
  }
  return Judgement{Verdict::Mismatch, detail, step, Discrepancy{Check::LostError}};
}

}  // namespace

bool is_error_of_backward(const Program& program, std::size_t call, const Failure& error) {
  const auto* action = program.steps[call].as<Call>();
  return action && std::ranges::any_of(program.steps, [&](const Step& step) {
           const auto* backward = step.as<Backward>();
           if (!backward || !step.raises || backward->call != action->name) return false;
           const std::optional<Failure> raised =
               run_reference(with_prompt_backward(program, *backward)).back().raised;
           return raised && are_alike(first_line(raised->message), error.message);
         });
}

Objection check_lost_errors(const Evidence& evidence) {
  Hearing hearing;
  for (std::size_t step = 0; step < evidence.eager.size(); ++step) {
    if (hearing.hear(check_lost_error(evidence, step))) break;
  }
  return hearing.gravest();
}

}  // namespace conformance::checks
