#include "campaign/reducing/script_failure.h"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "campaign/triage/symptom.h"

namespace conformance {
namespace {

/// The words of scripts/conformance_scripts/comparison/. The first row that is found counts.
constexpr struct {
  std::string_view words;
  Check check;
  Role role = Role::Output;
} phrases[] = {
    {": eager raises ", Check::LostError},
    {" memory with ", Check::Alias},
    {" has dtype ", Check::DType},
    {" has shape ", Check::Shape},
    {" has requires_grad ", Check::RequiresGrad},
    {": the gradient of ", Check::Gradient, Role::Gradient},
    {": what is left in ", Check::MutatedInput, Role::Input},
    {": the output", Check::Value},
};

bool is_own_check(const Judgement& judgement) {
  return judgement.verdict == Verdict::Mismatch && judgement.failure;
}

std::string complaint(const Failure& failure) {
  std::string text = failure.type + failure.message;
  std::erase_if(text, [](unsigned char letter) { return std::isalpha(letter) == 0; });
  return text;
}

Judgement with_check(Judgement judgement) {
  if (judgement.verdict != Verdict::Mismatch) return judgement;
  const auto* row = std::ranges::find_if(phrases, [&](const auto& phrase) {
    return judgement.detail.find(phrase.words) != std::string::npos;
  });
  if (!judgement.discrepancy && !judgement.failure && row != std::end(phrases)) {
    judgement.discrepancy = {.check = row->check, .role = row->role};
  }
  // A script's judge does not tell whose memory is shared.
  if (judgement.discrepancy && judgement.discrepancy->check == Check::SharedOutputs) {
    judgement.discrepancy->check = Check::Alias;
  }
  return judgement;
}

}  // namespace

bool same_script_failure(const Judgement& wanted, const Judgement& found) {
  if (!is_own_check(wanted)) return same_failure(with_check(wanted), with_check(found));
  // A difference from eager is what the script's own assertion has seen, said more exactly.
  return is_own_check(found) ? complaint(*wanted.failure) == complaint(*found.failure)
                             : found.verdict == Verdict::Mismatch;
}

}  // namespace conformance
