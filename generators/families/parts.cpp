#include <algorithm>

#include "generators/families/families.h"

namespace conformance::families {

Region select(Draft& draft) {
  const Local& operand = draft.operand(1);
  Shape sizes = operand->sizes();
  const std::int64_t axis = draft.axis(operand->rank());
  const std::int64_t size = std::max<std::int64_t>(sizes[axis], 1);
  sizes.erase(sizes.begin() + axis);
  return {{operand, draft.written_axis(axis, operand->rank()),
           literal(draft.choices().between(-size, size - 1))},
          sizes};
}

Region slice(Draft& draft) {
  Choices& choices = draft.choices();
  const Local& operand = draft.operand(1);
  Shape sizes = operand->sizes();
  const std::int64_t axis = draft.axis(operand->rank());
  const std::int64_t size = sizes[axis];
  const std::int64_t start = size == 0 || choices.chance(0.45) ? 0 : choices.between(0, size - 1);
  const std::int64_t end = size == 0 || choices.chance(0.45) ? size
                           : draft.happens(Chance::Empty)    ? choices.between(0, start)
                                                             : choices.between(start + 1, size);
  const std::int64_t step = choices.pick({1, 1, 1, 1, 2, 2, 3});
  sizes[axis] = std::max<std::int64_t>(0, (end - start + step - 1) / step);

  // An end of the axis can be left out or overshot; any other position can count from the end.
  const auto written = [&](std::int64_t position, std::int64_t edge, std::int64_t beyond) {
    if (position != edge) return literal(choices.chance(0.3) ? position - size : position);
    return choices.chance(0.6) ? Argument{} : literal(choices.chance(0.7) ? edge : beyond);
  };
  Arguments arguments = {operand, draft.written_axis(axis, operand->rank()),
                         written(start, 0, -size - 2), written(end, size, size + 2)};
  if (step != 1) arguments.push_back(literal(step));
  return {arguments, sizes};
}

Region diagonal(Draft& draft) {
  const Local& operand = draft.operand(2);
  const std::int64_t rank = operand->rank();
  const bool plain = draft.choices().chance(0.4);
  const Shape axes = plain ? Shape{0, 1} : draft.choices().permutation(rank);
  const std::int64_t offset = plain ? 0 : draft.choices().pick({0, 0, 1, -1, 2});
  Shape sizes;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (axis != axes[0] && axis != axes[1]) sizes.push_back(operand->sizes()[axis]);
  }
  const std::int64_t rows = operand->sizes()[axes[0]] + std::min<std::int64_t>(offset, 0);
  const std::int64_t columns = operand->sizes()[axes[1]] - std::max<std::int64_t>(offset, 0);
  sizes.push_back(std::max<std::int64_t>(0, std::min(rows, columns)));
  if (plain) return {{operand}, sizes};
  return {{operand, literal(offset), draft.written_axis(axes[0], rank),
           draft.written_axis(axes[1], rank)},
          sizes};
}

Arguments narrow(Draft& draft) {
  const Local& operand = draft.operand(1);
  const std::int64_t axis = draft.axis(operand->rank());
  const std::int64_t size = operand->sizes()[axis];
  const std::int64_t length = size == 0 ? 0 : draft.choices().between(1, size);
  const std::int64_t start = draft.choices().between(0, size - length);
  return {operand, draft.written_axis(axis, operand->rank()),
          literal(draft.choices().chance(0.2) ? start - size : start), literal(length)};
}

Arguments replace(Draft& draft, Region part) {
  part.arguments.insert(part.arguments.begin() + 1, draft.tensor(part.sizes));
  return std::move(part.arguments);
}

}  // namespace conformance::families
