#include "campaign/triage/bystanders.h"

#include <utility>

#include "campaign/triage/symptom.h"
#include "program/inputs.h"
#include "reducers/reduce.h"
#include "reducers/stand_ins.h"

namespace conformance {
namespace {

/// A program that still has more is not reduced enough for this to tell anything.
constexpr std::size_t max_operators = 4;
/// A single stand-in may be compiled to the same faulty code, or may hide the fault by luck.
constexpr int votes_to_decide = 2;

/// A faulty function words its error by what it is given, and wrong values from an overlooked bit
/// can lead to any error, so there the symptom may change.
bool shows_failure(Tester& tester, const Target& target, const Judgement& wanted, Program program) {
  const Judgement found = tester.test(program, target).judgement;
  if (same_failure(wanted, found)) return true;
  if (const auto frame = raising_frame(wanted); frame && frame == raising_frame(found)) return true;
  const std::set<Bit> bits = bits_of(program);
  if (bits.empty() || ends_worker(wanted) || !has_wrong_numbers(found)) return false;
  resolve_bits(program, bits);
  return tester.test(program, target).judgement.verdict == Verdict::Pass;
}

/// The program with one of the stand-ins for an operator of a function, if they show the failure.
std::optional<Program> replaced(Tester& tester, const Target& target, const Judgement& wanted,
                                const Program& program, std::size_t function, std::size_t place,
                                const Block& stand_ins) {
  std::optional<Program> first;
  int votes_for = 0;
  int votes_against = 0;
  for (const Statement& other : stand_ins) {
    Program swapped = program;
    *operators_in(swapped.functions[function].body)[place] = other;
    // Repair drops what is no longer used, which would move the statements still to be tried.
    Program whole = swapped;
    if (!repair(whole, {tester.tracer()})) continue;
    if (!shows_failure(tester, target, wanted, std::move(whole))) {
      if (++votes_against == votes_to_decide) break;
      continue;
    }
    if (!first) first = std::move(swapped);
    if (++votes_for == votes_to_decide) return first;
  }
  return std::nullopt;
}

}  // namespace

Program find_bystanders(Tester& tester, const Target& target, Finding& draft) {
  Program program = draft.program;
  std::set<std::string> bystanders;
  std::set<std::string> needed;
  // Each stand-in that hangs too would cost the whole time limit.
  const bool is_worth_it =
      operator_count(program) <= max_operators && draft.judgement.verdict != Verdict::Timeout;
  for (std::size_t function = 0; is_worth_it && function < program.functions.size(); ++function) {
    const auto operators = operators_in(std::as_const(draft.program).functions[function].body);
    for (std::size_t place = 0; place < operators.size(); ++place) {
      std::optional<Program> swapped;
      for (const Block& stand_ins : stand_ins_for(*operators[place])) {
        swapped = replaced(tester, target, draft.judgement, program, function, place, stand_ins);
        if (swapped) break;
      }
      (swapped ? bystanders : needed).insert(operators[place]->op);
      if (swapped) program = *std::move(swapped);
    }
  }
  std::erase_if(bystanders, [&](const std::string& op) { return needed.contains(op); });
  draft.bystanders = std::move(bystanders);
  return !draft.bystanders.empty() && repair(program, {tester.tracer()}) ? program : draft.program;
}

}  // namespace conformance
