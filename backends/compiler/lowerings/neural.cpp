#include <algorithm>

#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/products.h"
#include "backends/compiler/lowerings/reduction.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

Value below_maximum(Value x, const Axes& axes) {
  return x - spread(reduce(Combiner::Max, x, axes), x);
}

// Each normalisation's stand-in is its linearisation, whose transpose is the usual short backward.

Value softmax(Value x, const Axes& axes) {
  const Value powers = exp(below_maximum(x, axes));
  const Value y = detach(powers * spread(1 / sum_over(powers, axes), x));
  return surrogate(y, y * (x - spread(sum_over(y * x, axes), x)));
}

Value log_softmax(Value x, const Axes& axes) {
  const Value shifted = below_maximum(x, axes);
  const Value y = detach(shifted - spread(log(sum_over(exp(shifted), axes)), x));
  return surrogate(y, x - spread(sum_over(exp(y) * x, axes), x));
}

template <Value (*Normalize)(Value, const Axes&)>
Tensor lower_softmax(Call& call) {
  const Tensor self = call.tensor("self");
  const DType dtype = call.get("dtype", self.dtype());
  const Axes axes = wrap_axes({call.integer("dim")}, self.rank());
  if (!is_floating(dtype)) throw NotLowered("its dtype is not floating");
  return call.scope().make(convert(Normalize(widened(convert(self.value(), dtype)), axes), dtype));
}

/// Whether eager picks its fused kernel, which saves other tensors than the plain formula does.
bool is_fused_attention(const Call& call) {
  Guards& guards = call.guards();
  const Sizes& sizes = call.tensor("query").sizes();
  const int rank = call.tensor("query").rank();
  if (rank != 3 && rank != 4) return false;
  if (call.has("attn_mask") && call.tensor("attn_mask").requires_grad()) return false;
  return std::ranges::all_of(std::array{"query", "key", "value"}, [&](const char* name) {
    const Layout& layout = call.tensor(name).layout();
    return layout.rank() == rank && guards.equal(layout.strides.back(), 1) &&
           guards.equal(without_axes(layout.sizes, {rank - 2}), without_axes(sizes, {rank - 2}));
  });
}

Tensor lower_attention(Call& call) {
  Guards& guards = call.guards();
  const Tensor query = call.tensor("query");
  const Tensor key = call.tensor("key");
  const Tensor value = call.tensor("value");
  const bool causal = call.flag("is_causal");
  require(is_floating(query.dtype()) && value.dtype() == query.dtype(),
          "its operands need one floating dtype");
  require(std::min({query.rank(), key.rank(), value.rank()}) >= 2,
          "its operands need at least 2 dimensions");
  if (call.scalar("dropout_p", 0).to_bool() || (causal && call.has("attn_mask")))
    throw NotLowered("it drops out, or has two masks");
  if (query.layout().is_empty() || key.layout().is_empty() || value.layout().is_empty())
    throw NotLowered("an operand is empty");

  Value scores =
      matrix_product(guards, query.value(), transpose(key.value(), key.rank() - 2, key.rank() - 1));
  const int last = scores.rank() - 1;
  const Value width =
      convert(call.builder().size_of(scores.sizes(), query.sizes().back()), scores.dtype());
  scores = call.has("scale") ? scores * call.scalar("scale") : scores / sqrt(width);
  // Eager adds a mask, so a masked score that is not finite gives NaN.
  const auto masked = [&](Value keeps) { return select(keeps, scores, scores - infinity); };
  if (causal) {
    const Value keeps =
        call.builder().iota(scores.sizes(), last) <= call.builder().iota(scores.sizes(), last - 1);
    scores = is_fused_attention(call) ? select(keeps, scores, -infinity) : masked(keeps);
  } else if (call.has("attn_mask")) {
    const Value mask = broadcast_to(guards, call.tensor("attn_mask").value(), scores.sizes());
    scores = mask.dtype() == DType::Bool ? masked(mask) : scores + convert(mask, scores.dtype());
  }
  // A row that is masked throughout attends to nothing.
  const Value blind = spread(equal(reduce(Combiner::Max, scores, {last}), -infinity), scores);
  const Value weights = select(blind, 0, softmax(select(blind, 0, scores), {last}));
  const Value y = convert(matrix_product(guards, weights, widened(value.value())), query.dtype());
  if (is_fused_attention(call)) {
    call.saves = "query key value result";
    return make_like(query, y);
  }
  if (!is_half_width(value.dtype()) &&
      is_read_in_place(guards, value.layout(), scores.sizes(), false)) {
    call.saves = "value:query:key:attn_mask";
  }
  return call.scope().make(y);
}

constexpr Lowering table[] = {
    {"softmax", "self dim dtype", lower_softmax<softmax>, "result"},
    {"log_softmax", "self dim dtype", lower_softmax<log_softmax>, "result"},
    {"scaled_dot_product_attention", "query key value attn_mask dropout_p is_causal * scale",
     lower_attention},
};

}  // namespace

std::span<const Lowering> neural_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
