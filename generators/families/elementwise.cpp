#include <utility>

#include "generators/families/families.h"

namespace conformance::families {

using Fit = Draft::Fit;

Arguments binary(Draft& draft) {
  Arguments arguments = {draft.operand(), draft.partner()};
  const bool swaps = draft.is_number(arguments[1])
                         ? draft.op().has(Trait::LiteralLeft) && draft.happens(Chance::LiteralLeft)
                         : draft.choices().chance(0.25);
  if (swaps && !draft.intent().in_place && !draft.has_fault())
    std::swap(arguments[0], arguments[1]);
  return arguments;
}

Arguments ternary(Draft& draft) { return {draft.operand(), draft.partner(), draft.partner()}; }

Arguments lerp(Draft& draft) {
  return {draft.operand(), draft.partner(),
          draft.happens(Chance::Literal) ? draft.number() : draft.partner()};
}

Arguments where(Draft& draft) {
  const Local& operand = draft.operand();
  Arguments arguments = {draft.mask(operand->sizes(), Fit::Broadcast), operand, draft.partner()};
  if (draft.choices().chance(0.5)) std::swap(arguments[1], arguments[2]);
  return arguments;
}

Arguments clamp(Draft& draft) {
  const Local& operand = draft.operand();
  const bool numbers = draft.choices().chance(0.8);
  const auto bound = [&] { return numbers ? draft.number() : draft.partner(); };
  if (draft.choices().chance(0.5)) {
    draft.keyword(draft.choices().pick({"min", "max"}), bound());
    return {operand};
  }
  Arguments arguments = {operand, bound(), bound()};
  // Crossed bounds are defined, but leave nothing of the operand.
  const auto* low = arguments[1].as<Scalar>();
  const auto* high = arguments[2].as<Scalar>();
  if (low && high && low->to_double() > high->to_double() && draft.choices().chance(0.9)) {
    std::swap(arguments[1], arguments[2]);
  }
  return arguments;
}

Arguments masked_fill(Draft& draft) {
  const Local& operand = draft.operand();
  return {operand, draft.mask(operand->sizes(), Fit::Broadcast),
          draft.choices().chance(0.8) ? draft.number() : draft.tensor({})};
}

Arguments copy(Draft& draft) { return {draft.operand(), draft.partner()}; }

Arguments foreach_lists(Draft& draft, int arity) {
  const bool by_number = arity == 2 && draft.happens(Chance::Literal);
  std::vector<Argument::List> lists(by_number ? 1 : arity);
  for (std::int64_t count = draft.choices().pick({1, 1, 2, 2, 3}); count > 0; --count) {
    const Local& operand = lists[0].empty() ? draft.operand() : draft.next_operand();
    lists[0].push_back(operand);
    for (std::size_t list = 1; list < lists.size(); ++list) {
      lists[list].push_back(draft.tensor(operand->sizes()));
    }
  }
  Arguments arguments;
  for (Argument::List& list : lists) arguments.push_back({std::move(list)});
  if (by_number) arguments.push_back(draft.number());
  return arguments;
}

}  // namespace conformance::families
