#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"

namespace conformance::compiler::frontend {
namespace {

Pointwise integers_of(const Tensors& operands) {
  const Pointwise in(operands);
  require(!is_inexact(in.dtype()), "it is not defined for {}", in.dtype());
  return in;
}

template <Primitive Connective>
Tensor lower_bitwise(Call& call) {
  const Pointwise in = integers_of({call.operand("self"), call.operand("other")});
  return in.result(compiler::apply(Connective, {in[0], in[1]}));
}

Tensor lower_bitwise_not(Call& call) {
  const Pointwise in = integers_of({call.tensor("self")});
  return in.result(~in[0]);
}

/// By a power of two for each bit of the count. A count that is out of range shifts all bits out.
template <bool Left>
Tensor lower_shift(Call& call) {
  const Pointwise in = integers_of({call.operand("self"), call.operand("other")});
  in.require_numeric();
  const int bits = static_cast<int>(8 * size_of(in.dtype()));
  Value x = in[0];
  for (int step = 1; step < bits; step *= 2) {
    const Value factor = like(x, std::int64_t{1} << step);
    const Value shifted = Left ? x * factor : (x & ~(factor - 1)) / factor;
    x = select(equal(in[1] & like(x, step), 0), x, shifted);
  }
  const Value emptied = Left ? like(x, 0) : select(in[0] < 0, -1, like(x, 0));
  return in.result(select((in[1] < 0) | (in[1] >= bits), emptied, x));
}

constexpr Lowering table[] = {
    {"bitwise_and", "self other", lower_bitwise<Primitive::And>},
    {"bitwise_or", "self other", lower_bitwise<Primitive::Or>},
    {"bitwise_xor", "self other", lower_bitwise<Primitive::Xor>},
    {"bitwise_not", "self", lower_bitwise_not},
    {"bitwise_left_shift", "self other", lower_shift<true>},
    {"bitwise_right_shift", "self other", lower_shift<false>},
};

}  // namespace

std::span<const Lowering> bitwise_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
