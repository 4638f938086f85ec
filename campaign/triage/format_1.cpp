#include "campaign/triage/format_1.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "campaign/triage/cause.h"
#include "program/catalogue.h"

namespace conformance {
namespace {

bool ends_in_view_of_result(const Function& function) {
  const auto operators = operators_in(function.body);
  const Operator* last = operators.size() > 1 ? find_operator(operators.back()->op) : nullptr;
  return last != nullptr && last->group == Group::View;
}

std::string symptom_in_format_1(const Finding& finding) {
  constexpr std::string_view primitive = "primitive ";
  const Judgement& judgement = finding.judgement;
  const Program& program = finding.program;
  const std::string layer = finding.first_failing_layer.value_or("");
  if (finding.culprit && finding.culprit->name.starts_with(primitive) &&
      !error_signature(judgement)) {
    return fmt::format("{}{} in {} at {}", is_slight(judgement) ? "slight " : "", judgement.verdict,
                       finding.culprit->name.substr(primitive.size()), layer);
  }
  std::set<Bit> bits = bits_of(program);
  bits.erase(Bit::ConjInput);
  // Such an id would excuse a hang or a death too, which wrong values do not lead to.
  if (!bits.empty() && !finding.unreduced && !ends_worker(judgement))
    return fmt::format("{} at {}", bits, layer);
  if (const auto signature = error_signature(judgement)) {
    const std::string& origin = judgement.failure->origin;
    return origin.ends_with(":gen_alias_from_base") ? origin : *signature;
  }
  if (const ProgramTraits idioms = idioms_of(program); !idioms.empty()) {
    return fmt::format("{} {}", judgement.verdict, idioms);
  }
  if (const auto lost = lost_error_of(judgement)) return *lost;
  const Discrepancy discrepancy = judgement.discrepancy.value_or(Discrepancy{});
  if (discrepancy.misses_copy) return fmt::format("no copy {}", circumstances_of(program));
  if (discrepancy.check == Check::Strides &&
      std::ranges::any_of(program.functions, ends_in_view_of_result)) {
    return fmt::format("strides of a view {}", circumstances_of(program));
  }
  const bool is_write = discrepancy.check == Check::MutatedInput;
  return fmt::format("{} {}", is_write ? name_of(Check::Value) : kind_of(judgement),
                     traits_of(program));
}

}  // namespace

std::string cause_in_format_1(const Finding& finding) {
  return fmt::format("{} {} {}", finding.backend, finding.options, symptom_in_format_1(finding));
}

}  // namespace conformance
