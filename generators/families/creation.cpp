#include <span>

#include "generators/families/families.h"

namespace conformance::families {
namespace {

Argument nested_literals(Draft& draft, std::span<const std::int64_t> sizes) {
  if (sizes.empty()) return literal(draw_literal(draft.style(), category_of(draft.dtype())));
  Argument::List items;
  for (std::int64_t index = 0; index < sizes.front(); ++index) {
    items.push_back(nested_literals(draft, sizes.subspan(1)));
  }
  return {std::move(items)};
}

}  // namespace

Arguments constant(Draft& draft) {
  constexpr std::int64_t max_literals = 8;
  Shape sizes = draft.sizes();
  while (element_count(sizes) > max_literals) sizes.erase(sizes.begin());
  return {nested_literals(draft, sizes)};
}

Arguments range(Draft& draft) {
  Choices& choices = draft.choices();
  const Shape sizes = draft.sizes();
  const std::int64_t count = sizes.empty() ? 1 : sizes.back();
  if (choices.chance(0.4)) return {literal(count)};
  // Quarters keep the count exact: it is a quotient, rounded up.
  const bool whole = !is_floating(draft.dtype()) || choices.chance(0.4);
  const auto number = [&](std::int64_t units) {
    return whole ? literal(units) : literal(units / 4.0);
  };
  const std::int64_t start = choices.between(draft.dtype() == DType::UInt8 ? 0 : -4, 4);
  const std::int64_t step = choices.pick({1, 1, 2, 3, -1, -2});
  return {number(start), number(start + count * step), number(step)};
}

}  // namespace conformance::families
