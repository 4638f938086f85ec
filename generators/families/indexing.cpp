#include <algorithm>

#include "generators/families/families.h"

namespace conformance::families {
namespace {

using Fit = Draft::Fit;

/// The leading operand and one of its axes.
struct Along {
  const Local& operand;
  std::size_t axis;
  std::int64_t size;
  Argument written;
};

Along along_an_axis(Draft& draft) {
  const Local& operand = draft.operand(1);
  const std::size_t axis = draft.axis(operand->rank());
  return {operand, axis, operand->sizes()[axis], draft.written_axis(axis, operand->rank())};
}

DType any_index_dtype(Draft& draft) {
  return draft.choices().chance(0.15) ? DType::Int32 : DType::Int64;
}

/// How many positions to take from an axis of `size`.
std::int64_t draw_count(Draft& draft, std::int64_t size, bool distinct) {
  if (size == 0 || draft.happens(Chance::Empty)) return 0;
  return draft.choices().between(1, distinct ? size : size + 2);
}

Indices positions(std::int64_t size, std::size_t axis, bool distinct) {
  return {.bound = size, .distinct_along = distinct ? std::optional(axis) : std::nullopt};
}

/// Sizes for the index of a gather or a scatter, which may be smaller along the other axes.
Shape index_sizes(Draft& draft, const Along& along, bool distinct) {
  Shape sizes = along.operand->sizes();
  for (std::int64_t& size : sizes) size -= size > 1 && draft.choices().chance(0.15) ? 1 : 0;
  sizes[along.axis] = draw_count(draft, along.size, distinct);
  return sizes;
}

}  // namespace

Arguments index(Draft& draft) {
  Choices& choices = draft.choices();
  const Local& operand = draft.operand(1);
  const Shape& sizes = operand->sizes();
  Argument::List subscripts(draft.axis(operand->rank()));
  if (choices.chance(0.15)) {
    subscripts.push_back(draft.mask({sizes[subscripts.size()]}, Fit::Exact));
    return {operand, {subscripts}};
  }
  Shape picked = {draw_count(draft, sizes[subscripts.size()], false)};
  if (choices.chance(0.2)) picked.push_back(2);
  do {
    const Indices indices{.bound = sizes[subscripts.size()], .negative = choices.chance(0.25)};
    subscripts.push_back(draft.indices(picked, indices, any_index_dtype(draft)));
    if (subscripts.size() + 1 < sizes.size() && choices.chance(0.3)) subscripts.emplace_back();
  } while (subscripts.size() < sizes.size() && choices.chance(0.4));
  if (subscripts.back().as<None>()) subscripts.pop_back();
  return {operand, {subscripts}};
}

Arguments index_put(Draft& draft) {
  Choices& choices = draft.choices();
  const Local& operand = draft.operand(1);
  const Shape& sizes = operand->sizes();
  if (choices.chance(0.2)) {
    return {operand, {Argument::List{draft.mask(sizes, Fit::Exact)}}, draft.tensor({})};
  }
  const bool accumulates = choices.chance(0.3);
  if (accumulates) draft.keyword("accumulate", literal(true));
  const std::int64_t count = draw_count(draft, sizes[0], !accumulates);
  Argument::List subscripts;
  do {
    Indices indices = positions(sizes[subscripts.size()], 0, subscripts.empty() && !accumulates);
    indices.negative = choices.chance(0.25);
    subscripts.push_back(draft.indices({count}, indices));
  } while (subscripts.size() < sizes.size() && choices.chance(0.3));
  Shape written(sizes.begin() + subscripts.size() - 1, sizes.end());
  written[0] = count;
  written.erase(
      written.begin(),
      written.begin() + (choices.chance(0.7) ? 0 : choices.between(1, std::ssize(written))));
  return {operand, {subscripts}, draft.tensor(written)};
}

Arguments index_select(Draft& draft) {
  const Along along = along_an_axis(draft);
  const Shape sizes =
      draft.happens(Chance::ZeroDim) ? Shape{} : Shape{draw_count(draft, along.size, false)};
  return {along.operand, along.written, draft.indices(sizes, {along.size}, any_index_dtype(draft))};
}

Arguments index_update(Draft& draft) {
  const Along along = along_an_axis(draft);
  const bool distinct = !draft.op().has(Trait::Accumulates);
  Shape sizes = along.operand->sizes();
  sizes[along.axis] = draw_count(draft, along.size, distinct);
  return {along.operand, along.written,
          draft.indices({sizes[along.axis]}, positions(along.size, 0, distinct)),
          draft.tensor(sizes)};
}

Arguments index_fill(Draft& draft) {
  const Along along = along_an_axis(draft);
  return {along.operand, along.written,
          draft.indices({draw_count(draft, along.size, true)}, positions(along.size, 0, true)),
          draft.number()};
}

Arguments gather(Draft& draft) {
  const Along along = along_an_axis(draft);
  return {along.operand, along.written,
          draft.indices(index_sizes(draft, along, false), {along.size})};
}

Arguments scatter(Draft& draft) {
  const Along along = along_an_axis(draft);
  const bool distinct = !draft.op().has(Trait::Accumulates);
  const Shape sizes = index_sizes(draft, along, distinct);
  const bool by_number = draft.op().has(Trait::LiteralRight) && draft.happens(Chance::Literal);
  return {along.operand, along.written,
          draft.indices(sizes, positions(along.size, along.axis, distinct)),
          by_number ? draft.number() : draft.tensor(sizes)};
}

Arguments take(Draft& draft) {
  const Local& operand = draft.operand();
  return {operand,
          draft.indices(draw_sizes(draft.style(), 0),
                        {.bound = operand->count(), .negative = draft.choices().chance(0.25)})};
}

Arguments masked_select(Draft& draft) {
  const Local& operand = draft.operand();
  return {operand, draft.mask(operand->sizes(), Fit::Broadcast)};
}

Arguments masked_scatter(Draft& draft) {
  const Local& operand = draft.operand();
  return {operand, draft.mask(operand->sizes(), Fit::Broadcast), draft.tensor(operand->sizes())};
}

Arguments embedding(Draft& draft) {
  const Local& table = draft.operand([](const Shape& sizes) { return sizes.size() == 2; },
                                     {draw_size(draft.style()), draw_size(draft.style())});
  return {table,
          draft.indices(draw_sizes(draft.style(), 1), {table->sizes()[0]}, any_index_dtype(draft))};
}

}  // namespace conformance::families
