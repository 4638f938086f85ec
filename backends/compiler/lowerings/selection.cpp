#include "backends/compiler/lowerings/selection.h"

#include <fmt/ranges.h>

#include "backends/compiler/frontend/explain.h"
#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/reduction.h"

namespace conformance::compiler::frontend {
namespace {

/// The positions of a vector's true elements. The others are written past the end, and dropped.
Value flat_positions(const Call& call, Value mask) {
  Builder& builder = call.builder();
  const Value ones = convert(mask, DType::Int64);
  const Size count = call.guards().size_of(call.read(reshape(sum_over(ones, {0}), {})));
  if (count == 0) return builder.constant({DType::Int64, {0}}, 0);
  const Value places =
      select(mask, scan(Combiner::Sum, ones, 0) - 1, builder.size_of(mask.sizes(), count));
  const Value room = builder.constant({DType::Int64, {count + 1}}, 0);
  return slice(scatter(room, places, builder.iota(mask.sizes(), 0), 0), {0}, count);
}

Tensor lower_nonzero(Call& call) {
  note_break_for_result(call.scope().recording, call.statement());
  return true_positions(call, call.tensor("self"));
}

Tensor lower_masked_select(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor mask = call.tensor("mask");
  require(mask.dtype() == DType::Bool, "its mask must be bool, not {}", mask.dtype());
  const Sizes sizes = broadcast_sizes(call.guards(), self.sizes(), mask.sizes());
  note_break_for_result(call.scope().recording, call.statement());
  const Value positions = flat_positions(call, flatten(broadcast(mask.value(), sizes)));
  return call.scope().make(gather(flatten(broadcast(self.value(), sizes)), positions, 0));
}

Tensor lower_item(Call& call) {
  const Tensor self = call.tensor("self");
  require(product(self.sizes()) == 1, "a tensor of {} is no number", self.layout().type());
  note_break_for_result(call.scope().recording, call.statement());
  return call.scope().make(call.read(reshape(detach(self.value()), {})));
}

constexpr Lowering table[] = {
    {"nonzero", "self", lower_nonzero},
    {"masked_select", "self mask", lower_masked_select, "self mask"},
    {"item", "self", lower_item, no_gradient},
};

}  // namespace

Tensor true_positions(const Call& call, Tensor mask) {
  Value rest = flat_positions(call, flatten(convert(mask.value(), DType::Bool)));
  const Size count = rest.sizes()[0];
  const Sizes sizes{count, mask.rank()};
  const Sizes strides = packed_strides(sizes, {0, 1});
  if (product(sizes) == 0)
    return call.scope().make(call.builder().constant({DType::Int64, sizes}, 0), strides);
  Values columns(mask.rank());
  for (int axis = mask.rank(); axis-- > 0;) {
    const Value size = call.builder().size_of({count}, mask.sizes()[axis]);
    columns[axis] = reshape(rem(rest, size), {count, 1});
    rest = rest / size;
  }
  return call.scope().make(concat(columns, 1), strides);
}

std::span<const Lowering> selection_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
