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

}  // namespace

Objection check_lost_errors(const Evidence& evidence) {
  for (std::size_t step = 0; step < evidence.eager.size(); ++step) {
    const std::optional<Failure>& error = evidence.eager[step].raised;
    if (!error || evidence.compiled[step].raised) continue;
    Judgement judgement{.detail = fmt::format("nothing is raised where eager raises {}: {}",
                                              error->type, first_line(error->message)),
                        .step = step};
    if (evidence.envelope.fragile(step)) {
      judgement.verdict = Verdict::Inconclusive;
      judgement.detail += ", but rounding may decide that";
    } else if (raises_in_live_code(evidence.program, step) &&
               !gives_timely_gradient(evidence, step)) {
      judgement.verdict = Verdict::Mismatch;
      judgement.discrepancy = Discrepancy{Check::LostError};
    } else {
      continue;
    }
    return judgement;
  }
  return std::nullopt;
}

}  // namespace conformance::checks
