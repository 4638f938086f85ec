#include <algorithm>
#include <ranges>

#include "generators/body/options.h"
#include "generators/families/families.h"

namespace conformance::families {
namespace {

std::int64_t draw_divisor(Choices& choices, std::int64_t number) {
  Shape divisors = {1};
  for (std::int64_t divisor = 2; divisor <= std::min<std::int64_t>(number, 64); ++divisor) {
    if (number % divisor == 0) divisors.insert(divisors.end(), 2, divisor);
  }
  return choices.pick(divisors);
}

/// `rank` sizes with `count` elements. Mostly one is left as -1, which suits other sizes too.
Argument draw_factors(Choices& choices, std::int64_t count, std::int64_t rank) {
  Shape sizes(rank);
  for (std::int64_t& size : sizes | std::views::reverse) {
    size = &size == sizes.data() ? count : draw_divisor(choices, count);
    count /= std::max<std::int64_t>(size, 1);
  }
  if (rank > 0 && element_count(sizes) > 0 && choices.chance(0.6)) sizes[choices.below(rank)] = -1;
  return integer_list(sizes);
}

Arguments reshape_of(Draft& draft, const Local& operand) {
  const std::int64_t rank = draft.choices().between(operand->count() == 1 ? 0 : 1, 3);
  return {operand, draw_factors(draft.choices(), operand->count(), rank)};
}

/// Casts of bits that mean the same when a program is run in double precision.
DTypes reinterpretations(DType dtype) {
  if (is_complex(dtype)) return real_dtype(dtype);
  if (is_floating(dtype) && dtype != DType::BFloat16) return complex_dtype(dtype);
  if (!is_integer(dtype)) return {};
  return {DType::UInt8, DType::Int8, DType::Int16, DType::Int32, DType::Int64};
}

/// The leading operand among others, each of the sizes that `sizes` then gives.
Argument joined(Draft& draft, const Local& operand, const auto& sizes) {
  Argument::List tensors = {operand};
  for (std::int64_t count = draft.choices().pick({0, 1, 1, 1, 1, 2, 3}); count > 0; --count) {
    const Local& other = draft.tensor(sizes());
    tensors.insert(tensors.begin() + draft.choices().below(tensors.size() + 1), other);
  }
  return {std::move(tensors)};
}

}  // namespace

Arguments reshape(Draft& draft) { return reshape_of(draft, draft.operand()); }

Arguments view(Draft& draft) {
  const Local& operand = draft.operand();
  const DTypes others = reinterpretations(operand->dtype()) & draft.style().limits().drawable;
  if (others.empty() || operand->requires_grad || !draft.choices().chance(0.3)) {
    return reshape_of(draft, operand);
  }
  return {operand, {draft.style().draw_dtype(others)}};
}

Arguments flatten(Draft& draft) {
  const Local& operand = draft.operand();
  if (draft.choices().chance(0.3)) return {operand};
  const std::int64_t rank = operand->rank();
  const auto [first, last] = std::minmax({draft.axis(rank), draft.axis(rank)});
  return {operand, draft.written_axis(first, rank), draft.written_axis(last, rank)};
}

Arguments unflatten(Draft& draft) {
  const Local& operand = draft.operand(1);
  const std::int64_t axis = draft.axis(operand->rank());
  return {operand, draft.written_axis(axis, operand->rank()),
          draw_factors(draft.choices(), operand->sizes()[axis], 2)};
}

Arguments expand(Draft& draft) {
  const Local& operand = draft.operand();
  Shape sizes = operand->sizes();
  for (std::int64_t& size : sizes) {
    if (size == 1) {
      size = draw_size(draft.style());
    } else if (draft.choices().chance(0.6)) {
      size = -1;
    }
  }
  if (sizes.size() < 4 && draft.choices().chance(0.7)) {
    sizes.insert(sizes.begin(), draft.choices().between(1, 3));
  }
  return {operand, integer_list(sizes)};
}

Arguments repeat(Draft& draft) {
  const Local& operand = draft.operand();
  Shape counts(operand->rank() + (draft.choices().chance(0.3) ? 1 : 0));
  for (std::int64_t& count : counts) {
    count = draft.happens(Chance::Empty) ? 0 : draft.choices().pick({1, 1, 2, 2, 3});
  }
  return {operand, integer_list(counts)};
}

Arguments permute(Draft& draft) {
  const Local& operand = draft.operand(draft.choices().pick({0, 2, 2}));
  Argument::List axes;
  for (const std::int64_t axis : draft.choices().permutation(operand->rank())) {
    axes.push_back(draft.written_axis(axis, operand->rank()));
  }
  return {operand, {std::move(axes)}};
}

Arguments strided(Draft& draft) {
  Choices& choices = draft.choices();
  const Local& operand = draft.operand(1);
  // The view keeps within the operand, if that is dense; `is_defined` refuses the others.
  std::int64_t room = operand->count() - 1;
  Shape sizes(choices.between(1, 2));
  Shape strides(sizes.size());
  for (std::size_t axis = 0; axis < sizes.size() && room >= 0; ++axis) {
    strides[axis] = choices.pick({0, 1, 1, 2, 2, 3});
    sizes[axis] =
        1 + std::min(choices.between(1, 3), strides[axis] == 0 ? 3 : room / strides[axis]);
    room -= (sizes[axis] - 1) * strides[axis];
  }
  return {operand, integer_list(sizes), integer_list(strides)};
}

Arguments roll(Draft& draft) {
  const Local& operand = draft.operand();
  const auto shift = [&] { return literal(draft.choices().between(-7, 7)); };
  if (operand->rank() == 0 || draft.choices().chance(0.3)) return {operand, shift()};
  const Argument::List axes = draw_axes(draft, operand->rank());
  if (axes.size() == 1) return {operand, shift(), axes.front()};
  Argument::List shifts(axes.size());
  std::ranges::generate(shifts, shift);
  return {operand, {shifts}, {axes}};
}

Arguments pad(Draft& draft) {
  Choices& choices = draft.choices();
  const Local& operand = draft.operand(1);
  const std::int64_t rank = operand->rank();
  // The other modes leave one or two leading axes alone.
  const bool constant = rank == 1 || choices.chance(0.6);
  const std::int64_t axes =
      constant ? choices.between(1, rank) : std::max<std::int64_t>(1, rank - choices.between(1, 2));
  Shape widths(2 * axes);
  for (std::int64_t& width : widths) width = choices.pick({0, 0, 1, 1, 1, 2, constant ? -1 : 1});
  if (!constant) {
    draft.keyword("mode", {std::string(choices.pick({"reflect", "replicate", "circular"}))});
  } else if (draft.happens(Chance::Literal)) {
    draft.keyword("value", draft.number(std::min(category_of(draft.dtype()), Category::Floating)));
  }
  return {operand, integer_list(widths)};
}

Arguments concatenate(Draft& draft) {
  const Local& operand = draft.operand(1);
  const std::int64_t axis = draft.axis(operand->rank());
  const Argument tensors = joined(draft, operand, [&] {
    Shape sizes = operand->sizes();
    if (draft.choices().chance(0.4)) sizes[axis] = draft.choices().between(0, 4);
    return sizes;
  });
  if (axis != 0 || draft.choices().chance(0.4)) {
    draft.keyword("dim", draft.written_axis(axis, operand->rank()));
  }
  return {tensors};
}

Arguments stack(Draft& draft) {
  const Local& operand = draft.operand();
  return {joined(draft, operand, [&] { return operand->sizes(); })};
}

}  // namespace conformance::families
