#include <algorithm>

#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/products.h"
#include "backends/compiler/lowerings/reduction.h"
#include "backends/compiler/lowerings/windows.h"

namespace conformance::compiler::frontend {
namespace {

/// A matrix product of the weights with one shifted copy of the input for each tap. The input is
/// [batch, channels, ...] and the weight [filters, channels of a group, ...].
Value correlate(const Call& call, Value input, Value weight, const std::vector<Sliding>& axes) {
  Guards& guards = call.guards();
  const std::int64_t groups = per_axis(call, "groups", 1, 1)[0];
  const Size batch = input.sizes()[0];
  const Size channels = input.sizes()[1];
  const Size filters = weight.sizes()[0];
  const Size per_group = guards.divide(filters, groups);
  require(guards.unify(channels, weight.sizes()[1] * groups) && per_group * groups == filters,
          "its channels do not match");
  Values taps = taps_of(guards, input, axes, 0);
  Sizes sizes = taps.front().sizes();
  const Size positions = product({sizes.begin() + 2, sizes.end()});
  for (Value& tap : taps) tap = reshape(tap, {batch, channels, 1, positions});
  const Size inner = weight.sizes()[1] * std::ssize(taps);
  sizes[1] = filters;
  Value y = reshape(matrix_product(guards, reshape(weight, {groups, per_group, inner}),
                                   reshape(concat(taps, 2), {batch, groups, inner, positions})),
                    sizes);
  if (!call.has("bias")) return y;
  const Tensor bias = call.tensor("bias");
  lower_only_if(bias.dtype() == input.dtype(), "its bias has another dtype");
  require(guards.unify(bias.sizes(), {filters}), "its bias does not match");
  Sizes upright(axes.size() + 1, 1);
  upright[0] = filters;
  return y + spread(reshape(widened(bias.value()), upright), y);
}

/// The transpose correlates an input that has been spread out with the mirrored weights.
Value correlate_transposed(const Call& call, Value input, Value weight, std::vector<Sliding> axes) {
  Guards& guards = call.guards();
  const Shape extra = per_axis(call, "output_padding", std::ssize(axes), 0);
  lower_only_if(call.integer("groups", 1) == 1, "it is transposed and grouped");
  for (int axis = 2; Sliding& sliding : axes) {
    require(extra[axis - 2] < std::max(sliding.stride, sliding.dilation),
            "its output_padding is too large");
    Sizes sizes = input.sizes();
    sizes[axis] = ((sizes[axis] - 1) * sliding.stride) + 1;
    input =
        embed(call.builder().constant({input.dtype(), sizes}, 0), input, {axis, 0, sliding.stride});
    weight = flip(weight, axis);
    sliding.stride = 1;
    sliding.before = sliding.reach() - 1 - sliding.before;
    sliding.after = sliding.before + extra[axis - 2];
    lower_only_if(!guards.less(sizes[axis] + sliding.before + sliding.after, sliding.reach()),
                  "its result is empty");
    ++axis;
  }
  return correlate(call, input, transpose(weight, 0, 1), axes);
}

/// Eager convolves one axis as two, with channels last if an operand is. It makes such an input
/// contiguous first. Complex operands have their conj bits resolved, and go in as strided reals.
template <int Rank>
Axes result_order(Call& call, Tensor input, Tensor weight) {
  Guards& guards = call.guards();
  const bool reads_in_place =
      is_complex(input.dtype()) ? (Rank > 1 || product(input.sizes()) == 1) && !input.layout().conj
                                : Rank > 1 || is_contiguous(guards, input.layout());
  if (reads_in_place) call.also_saved.push_back(input);
  if (!weight.layout().conj) call.also_saved.push_back(weight);
  const auto is_channels_last = [&](Tensor operand) {
    if (operand.rank() < Rank + 2) operand = unsqueezed(operand, 0);
    if (Rank == 1) operand = unsqueezed(operand, 2);
    return suggested_format(guards, operand.layout()) != MemoryFormat::Contiguous;
  };
  Axes order = all_axes(input.rank());
  std::ranges::reverse(order);
  if (is_channels_last(weight) || ((Rank > 1 || reads_in_place) && is_channels_last(input))) {
    lower_only_if(Rank < 3, "its operands have their channels last");
    std::rotate(order.begin(), order.begin() + Rank, order.begin() + Rank + 1);
  }
  return order;
}

template <int Rank, bool Transposed>
Tensor lower_convolution(Call& call) {
  const Tensor input = call.tensor("input");
  const Tensor weight = call.tensor("weight");
  const Shape strides = per_axis(call, "stride", Rank, 1);
  const auto* word = Transposed ? nullptr : call.get_if<std::string>("padding");
  const bool is_same = word != nullptr && *word == "same";
  require(word == nullptr || *word == "valid" || (is_same && std::ranges::max(strides) == 1),
          "its padding does not suit it");
  const Shape paddings = word != nullptr ? Shape(Rank) : per_axis(call, "padding", Rank, 0);
  const Shape dilations = per_axis(call, "dilation", Rank, 1);
  const bool is_batched = input.rank() == Rank + 2;
  require((is_batched || input.rank() == Rank + 1) && weight.rank() == Rank + 2,
          "its operands have the wrong ranks");
  lower_only_if(
      !input.layout().is_empty() && !weight.layout().is_empty() && is_inexact(input.dtype()),
      "an operand is empty or holds integers");
  std::vector<Sliding> axes;
  for (int axis = 0; axis < Rank; ++axis) {
    axes.push_back({call.guards().fix(weight.sizes()[axis + 2]), strides[axis], dilations[axis],
                    paddings[axis], paddings[axis]});
    if (!is_same) continue;
    lower_only_if(axes.back().reach() % 2 == 1, "its padding is uneven");
    axes.back().before = axes.back().after = axes.back().reach() / 2;
  }
  const Value batch = (is_batched ? input : unsqueezed(input, 0)).value();
  Value y = Transposed ? correlate_transposed(call, batch, weight.value(), axes)
                       : correlate(call, batch, weight.value(), axes);
  if (!is_batched) y = reshape(y, without_axes(y.sizes(), {0}));
  return call.scope().make(convert(y, input.dtype()),
                           packed_strides(y.sizes(), result_order<Rank>(call, input, weight)));
}

constexpr std::string_view direct = "input weight bias stride padding dilation groups";
constexpr std::string_view transposing =
    "input weight bias stride padding output_padding groups dilation";

constexpr Lowering table[] = {
    {"conv1d", direct, lower_convolution<1, false>},
    {"conv2d", direct, lower_convolution<2, false>},
    {"conv3d", direct, lower_convolution<3, false>},
    {"conv_transpose1d", transposing, lower_convolution<1, true>},
    {"conv_transpose2d", transposing, lower_convolution<2, true>},
    {"conv_transpose3d", transposing, lower_convolution<3, true>},
};

}  // namespace

std::span<const Lowering> convolution_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
