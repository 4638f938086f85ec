#include <algorithm>

#include <fmt/format.h>

#include "oracles/checks/checks.h"
#include "oracles/checks/elements.h"
#include "oracles/reference.h"

namespace conformance::checks {
namespace {

/// Whether `compiled` has the gradients of the program's last step.
bool has_gradients_of(const Program& program, const StepRecord& compiled,
                      envelope::Premises premises) {
  const Execution eager = run_reference(program);
  if (eager.back().raised) return false;
  Execution claimed = eager;
  claimed.back() = compiled;
  envelope::Envelope envelope(program, premises);
  const Evidence evidence{program, eager, claimed, envelope, pair_observations(eager, claimed)};
  return std::ranges::all_of(
      evidence.pairs, [&](const Pair& pair) { return wrong_elements(evidence, pair).empty(); });
}

/// Makes a statement read copies of its tensors, which `count` numbers.
void copy_operands(Block& body, std::size_t position, const TracedCall& values, int& count) {
  Block copies;
  for_each_leaf(body[position], [&](Argument& argument) {
    auto* operand = argument.as<Variable>();
    if (!operand || !values.contains(operand->name) || values.at(operand->name).scalar) return;
    const std::string name = fmt::format("_copy_{}", count++);
    copies.push_back({{name}, "clone", {argument}});
    operand->name = name;
  });
  body.insert(body.begin() + position, copies.begin(), copies.end());
}

}  // namespace

bool gives_timely_gradient(const Evidence& evidence, std::size_t step) {
  const auto* backward = evidence.program.steps[step].as<Backward>();
  if (!backward) return false;
  const Program timely = with_prompt_backward(evidence.program, *backward);
  return timely.steps.size() <= step &&
         has_gradients_of(timely, evidence.compiled[step], evidence.envelope.premises());
}

bool gives_gradient_of_unwritten_data(const Evidence& evidence, std::size_t step) {
  const Backward& backward = *evidence.program.steps[step].as<Backward>();
  Program program = with_prompt_backward(evidence.program, backward);
  const std::size_t call = program.steps.size() - 2;
  Block& body = find_named(program.functions, program.call(backward.call).function)->body;
  if (std::ranges::none_of(body, mutates)) return false;

  const TracedCall values = trace_reference(program).calls.at(backward.call);
  // The whole program's record would also show the inputs of later calls.
  const StepRecord unchanged = run_reference(program).at(call);
  int copies = 0;
  for_each_block(body, [&](Block& block) {
    for (std::size_t position = block.size(); position-- > 0;) {
      if (!block[position].is_operator() || mutates(block[position])) continue;
      const Block before = block;
      copy_operands(block, position, values, copies);
      // A view must go on sharing its memory, wherever that shows.
      const Execution eager = run_reference(program);
      if (eager.size() <= call || eager[call] != unchanged) block = before;
    }
  });
  return has_gradients_of(program, evidence.compiled[step], evidence.envelope.premises());
}

}  // namespace conformance::checks
