#include "generators/body/endings.h"

#include "generators/body/statements.h"

namespace conformance {
namespace {

std::vector<const Local*> results_that(const Body& body, const auto& suits) {
  std::vector<const Local*> results;
  for (const Local& local : body.locals()) {
    if (!local.input && !local->scalar && suits(local)) results.push_back(&local);
  }
  return results;
}

void apply(Body& body, const std::string& op, const Local& operand) {
  if (!body.style().limits().allows(*find_operator(op))) return;
  Statement statement{.op = op, .arguments = {operand}};
  statement.spelling = draw_spelling(body.style().choices(), statement);
  body.append(std::move(statement));
}

bool has_real_zero(const Local& local) {
  if (!is_floating(local->dtype())) return false;
  for (std::int64_t index = 0; index < local->count(); ++index) {
    if (local->values.data.get(index).to_double() == 0) return true;
  }
  return false;
}

}  // namespace

void add_endings(Body& body) {
  const Style& style = body.style();
  // The two zeros compare equal, but their reciprocals do not.
  if (body.sketch().special) {
    for (const Local* result : results_that(body, has_real_zero)) {
      if (style.happens(Chance::ShowZeroSign)) apply(body, "reciprocal", *result);
    }
  }
  for (const Local* result : results_that(body, [](const Local& local) { return local.pending; })) {
    if ((*result)->requires_grad && (*result)->rank() > 0 && style.happens(Chance::Loss)) {
      // The gradient then arrives expanded from one element, as it does in training.
      apply(body, "sum", *result);
    } else if (style.happens(Chance::ReturnView)) {
      // A compiler has to rebuild such an output from its base, and its cotangent to match.
      const Operator* view = style.draw_operator(Group::View);
      if (view) add_statement(body, *view, {.subject = result, .helper = true});
    }
  }
}

}  // namespace conformance
