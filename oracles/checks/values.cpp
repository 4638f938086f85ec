#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "oracles/checks/checks.h"
#include "oracles/checks/elements.h"

namespace conformance::checks {
namespace {

constexpr std::size_t reported_elements = 5;

Judgement report(Check check, const Pair& pair, std::vector<WrongElement> wrong) {
  const DenseTensor& values = pair.either().values;
  const bool is_whole = pair.eager && pair.compiled;
  Judgement judgement = mismatch(
      check, pair,
      is_whole
          ? fmt::format("is wrong in {} of {} elements: at {} eager has {}, compiled {}",
                        wrong.size(), values.data.size(), unravel(wrong[0].position, values.sizes),
                        text_of(wrong[0].eager), text_of(wrong[0].compiled))
          : (pair.eager ? "is missing" : "is not zero, and eager has none"));
  judgement.discrepancy->is_surplus = !pair.eager;
  judgement.discrepancy->wrong_count = std::ssize(wrong);
  wrong.resize(is_whole ? std::min(wrong.size(), reported_elements) : 0);
  judgement.discrepancy->elements = std::move(wrong);
  return judgement;
}

Objection check_role(const Evidence& evidence, Role role, Check check) {
  for (const Pair& pair : evidence.pairs) {
    if (pair.either().role != role) continue;
    std::vector<WrongElement> wrong = wrong_elements(evidence, pair);
    if (!wrong.empty()) return report(check, pair, std::move(wrong));
  }
  return std::nullopt;
}

Objection check_gradient(const Evidence& evidence, const Pair& pair) {
  std::vector<WrongElement> wrong = wrong_elements(evidence, pair);
  if (wrong.empty()) return std::nullopt;
  const auto doubt = [&, detail = report(Check::Gradient, pair, wrong).detail](const char* reason) {
    return inconclusive(reason, detail, pair.step);
  };
  if (gives_timely_gradient(evidence, pair.step)) {
    return doubt("eager has used data that changed after the call");
  }
  excuse_wrong_formulas(evidence, pair, wrong);
  if (wrong.empty()) return doubt("finite differences refute eager");
  if (gives_gradient_of_unwritten_data(evidence, pair.step)) {
    return doubt("eager has used data that the call went on to overwrite");
  }
  return report(Check::Gradient, pair, std::move(wrong));
}

}  // namespace

Objection check_values(const Evidence& evidence) {
  return check_role(evidence, Role::Output, Check::Value);
}

Objection check_gradients(const Evidence& evidence) {
  Hearing hearing;
  for (const Pair& pair : evidence.pairs) {
    if (pair.either().role == Role::Gradient && hearing.hear(check_gradient(evidence, pair))) break;
  }
  return hearing.gravest();
}

Objection check_mutated_inputs(const Evidence& evidence) {
  return check_role(evidence, Role::Input, Check::MutatedInput);
}

Objection check_coverage(const Evidence& evidence) {
  for (const Pair& pair : evidence.pairs) {
    const std::vector<std::int64_t> positions = unjudged_differences(evidence, pair);
    if (positions.empty()) continue;
    const envelope::Taint taint =
        evidence.envelope.bounds(pair.step, pair.position).at(positions.front()).taint;
    return inconclusive(
        fmt::format("a difference may be due to {}", name_of(taint.rule)),
        fmt::format("{} differs in {} of {} elements that are tainted by {}", pair.subject(),
                    positions.size(), pair.eager->values.data.size(),
                    evidence.envelope.origin_of(taint)),
        pair.step);
  }
  return std::nullopt;
}

}  // namespace conformance::checks
