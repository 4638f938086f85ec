#include <algorithm>

#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/products.h"
#include "backends/compiler/lowerings/reduction.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

Value spread(Value reduced, Value model) { return broadcast(reduced, model.sizes()); }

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

Tensor lower_layer_norm(Call& call) {
  const Tensor input = call.tensor("input");
  const Sizes shape = to_sizes(call.integers("normalized_shape"));
  const int outer = input.rank() - static_cast<int>(shape.size());
  require(is_floating(input.dtype()), "it does not take {}", input.dtype());
  require(!shape.empty() && outer >= 0 &&
              call.guards().unify({input.sizes().begin() + outer, input.sizes().end()}, shape),
          "sizes {} do not end in {}", input.sizes(), shape);
  Axes axes = all_axes(input.rank());
  axes.erase(axes.begin(), axes.begin() + outer);

  const Value x = widened(input.value());
  const Value centered = x - spread(mean_over(x, axes), x);
  const Value scale =
      detach(spread(1 / sqrt(mean_over(centered * centered, axes) + call.scalar("eps", 1e-5)), x));
  const Value unit = detach(centered * scale);
  Value y = surrogate(unit, scale * (centered - (unit * spread(mean_over(unit * x, axes), x))));
  for (const std::string_view name : {"weight", "bias"}) {
    if (!call.has(name)) continue;
    const Tensor parameter = call.tensor(name);
    require(call.guards().unify(parameter.sizes(), shape), "its {} must have sizes {}", name,
            shape);
    if (parameter.dtype() != input.dtype()) throw NotLowered("its dtypes are mixed");
    const Value term = spread(widened(parameter.value()), x);
    y = name == "weight" ? y * term : y + term;
  }
  return call.scope().make(convert(y, input.dtype()));
}

/// A matrix product of the weights with one shifted copy of the input for each tap.
Tensor lower_conv1d(Call& call) {
  Guards& guards = call.guards();
  const Tensor input = call.tensor("input");
  const Tensor weight = call.tensor("weight");
  const auto setting = [&](std::string_view name, std::int64_t least) {
    const Shape values = call.has(name) ? call.integers(name) : Shape{least};
    require(values.size() == 1 && values[0] >= least, "its {} must be one number of at least {}",
            name, least);
    return values[0];
  };
  const std::int64_t stride = setting("stride", 1);
  const std::int64_t padding = setting("padding", 0);
  const std::int64_t dilation = setting("dilation", 1);
  const std::int64_t groups = setting("groups", 1);
  require((input.rank() == 2 || input.rank() == 3) && weight.rank() == 3,
          "its operands have the wrong ranks");
  if (input.layout().is_empty() || weight.layout().is_empty() || !is_inexact(input.dtype())) {
    throw NotLowered("an operand is empty or holds integers");
  }
  const Size batch = input.rank() == 3 ? input.sizes()[0] : 1;
  const Size& channels = input.sizes()[input.rank() - 2];
  const Size& filters = weight.sizes()[0];
  const Size per_group = guards.divide(filters, groups);
  const std::int64_t taps = guards.fix(weight.sizes()[2]);
  const Size padded = input.sizes().back() + (2 * padding);
  const std::int64_t reach = (dilation * (taps - 1)) + 1;
  require(guards.unify(channels, weight.sizes()[1] * groups) && per_group * groups == filters,
          "its channels do not match");
  require(!guards.less(padded, reach), "its kernel is longer than its input");
  const Size length = guards.divide(padded - reach, stride) + 1;

  const Value rows =
      embed(call.builder().constant({input.dtype(), {batch, channels, 1, padded}}, 0),
            reshape(input.value(), {batch, channels, 1, input.sizes().back()}), {3, padding});
  Values shifted;
  for (std::int64_t tap = 0; tap < taps; ++tap)
    shifted.push_back(slice(rows, {3, tap * dilation, stride}, length));
  const Size inner = weight.sizes()[1] * taps;
  Sizes sizes = input.sizes();
  sizes[sizes.size() - 2] = filters;
  sizes.back() = length;
  Value y = reshape(matrix_product(guards, reshape(weight.value(), {groups, per_group, inner}),
                                   reshape(concat(shifted, 2), {batch, groups, inner, length})),
                    sizes);
  if (call.has("bias")) {
    const Tensor bias = call.tensor("bias");
    require(bias.dtype() == input.dtype() && guards.unify(bias.sizes(), {filters}),
            "its bias does not match");
    y = y + spread(reshape(widened(bias.value()), {filters, 1}), y);
  }

  // Eager convolves a contiguous input in two dimensions, with channels last if an operand is.
  // Complex operands have their conj bits resolved first, and go in as strided real parts.
  const bool reads_in_place = is_complex(input.dtype())
                                  ? product(input.sizes()) == 1 && !input.layout().conj
                                  : is_contiguous(guards, input.layout());
  if (reads_in_place) call.also_saved.push_back(input);
  if (!weight.layout().conj) call.also_saved.push_back(weight);
  Axes order = all_axes(input.rank());
  std::ranges::reverse(order);
  const auto is_channels_last = [&](Tensor operand) {
    const Tensor batched = operand.rank() == 3 ? operand : unsqueezed(operand, 0);
    return suggested_format(guards, unsqueezed(batched, 2).layout()) == MemoryFormat::ChannelsLast;
  };
  if (is_channels_last(weight) || (reads_in_place && is_channels_last(input))) {
    std::swap(order[0], order[1]);
  }
  return call.scope().make(convert(y, input.dtype()), packed_strides(sizes, order));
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
    {"layer_norm", "input normalized_shape weight bias eps", lower_layer_norm, "input weight bias"},
    {"conv1d", "input weight bias stride padding dilation groups", lower_conv1d},
    {"scaled_dot_product_attention", "query key value attn_mask dropout_p is_causal * scale",
     lower_attention},
};

}  // namespace

std::span<const Lowering> neural_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
