#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"
#include "backends/compiler/lowerings/reduction.h"

namespace conformance::compiler::frontend {
namespace {

/// The stand-in is the linearisation, whose transpose is the usual short backward.
Value standardized(Value x, const Axes& axes, const Scalar& eps) {
  const Value centered = x - spread(mean_over(x, axes), x);
  const Value scale = detach(spread(1 / sqrt(mean_over(centered * centered, axes) + eps), x));
  const Value unit = detach(centered * scale);
  return surrogate(unit, scale * (centered - (unit * spread(mean_over(unit * x, axes), x))));
}

/// An optional argument of `sizes`, standing on the axes that have them in `upright`.
Value parameter(const Call& call, std::string_view name, const Sizes& sizes, const Sizes& upright) {
  if (!call.has(name)) return {};
  const Tensor given = call.tensor(name);
  require(call.guards().unify(given.sizes(), sizes), "its {} must have sizes {}", name, sizes);
  lower_only_if(given.dtype() == call.tensor("input").dtype(), "its dtypes are mixed");
  return reshape(widened(given.value()), upright);
}

Value scaled_and_shifted(const Call& call, Value y, const Sizes& sizes, const Sizes& upright) {
  if (const Value weight = parameter(call, "weight", sizes, upright)) y = y * spread(weight, y);
  if (const Value bias = parameter(call, "bias", sizes, upright)) y = y + spread(bias, y);
  return convert(y, call.tensor("input").dtype());
}

/// The axes that `normalized_shape` covers.
Axes last_axes(const Call& call, Tensor input) {
  const Sizes shape = to_sizes(call.sizes("normalized_shape"));
  const int outer = input.rank() - static_cast<int>(shape.size());
  require(!shape.empty() && outer >= 0 &&
              call.guards().unify({input.sizes().begin() + outer, input.sizes().end()}, shape),
          "sizes {} do not end in {}", input.sizes(), shape);
  Axes axes = all_axes(input.rank());
  axes.erase(axes.begin(), axes.begin() + outer);
  return axes;
}

Tensor lower_layer_norm(Call& call) {
  const Tensor input = call.tensor("input");
  require(is_floating(input.dtype()), "it does not take {}", input.dtype());
  const Axes axes = last_axes(call, input);
  const Sizes shape(input.sizes().begin() + axes.front(), input.sizes().end());
  const Value unit = standardized(widened(input.value()), axes, call.scalar("eps", 1e-5));
  return call.scope().make(scaled_and_shifted(call, unit, shape, shape));
}

Tensor lower_rms_norm(Call& call) {
  const Tensor input = call.tensor("input");
  lower_only_if(is_inexact(input.dtype()), "its dtype is not floating or complex");
  const Axes axes = last_axes(call, input);
  const DType wide = arithmetic_dtype(input.dtype());
  const Item eps = call.given("eps", real_dtype(wide) == DType::Float32 ? 0x1p-23 : 0x1p-52);
  const Tensor x = call("to", input, wide);
  const Tensor power = call("mean", call("pow", x, 2), axes, true);
  Tensor y = call("mul", x, call("rsqrt", call("add", power, eps)));
  if (call.has("weight")) {
    const Sizes shape(input.sizes().begin() + axes.front(), input.sizes().end());
    require(call.guards().unify(call.tensor("weight").sizes(), shape), "its weight does not match");
    y = call("mul", y, call.tensor("weight"));
  }
  return call("contiguous", call("to", y, input.dtype()),
              named("memory_format", suggested_format(call.guards(), input.layout())));
}

/// The sizes of a vector along the channels.
Sizes along_channels(Tensor input) {
  lower_only_if(is_floating(input.dtype()) && input.rank() >= 2 && !input.layout().is_empty(),
                "its input is not a floating batch");
  Sizes upright(input.rank(), 1);
  upright[1] = input.sizes()[1];
  return upright;
}

Tensor lower_group_norm(Call& call) {
  Guards& guards = call.guards();
  const Tensor input = call.tensor("input");
  const Sizes upright = along_channels(input);
  const std::int64_t groups = call.integer("num_groups");
  require(groups > 0 && guards.divide(upright[1], groups) * groups == upright[1],
          "its groups must divide its channels");
  const Size& batch = input.sizes()[0];
  const Size count = guards.divide(product(input.sizes()), batch * groups);
  lower_only_if(count != 1, "a group has one element");
  const Value unit = standardized(reshape(widened(input.value()), {batch, groups, count}), {2},
                                  call.scalar("eps", 1e-5));
  const MemoryFormat format = suggested_format(guards, input.layout());
  if (is_contiguous(guards, input.layout(), format)) call.also_saved.push_back(input);
  return make_like(
      input, scaled_and_shifted(call, reshape(unit, input.sizes()), {upright[1]}, upright), format);
}

Tensor lower_batch_norm(Call& call) {
  const Tensor input = call.tensor("input");
  const Sizes upright = along_channels(input);
  lower_only_if(!call.flag("training") && call.has("running_mean") && call.has("running_var") &&
                    !call.tensor("running_mean").requires_grad() &&
                    !call.tensor("running_var").requires_grad() && real_of(call, "eps") > 0,
                "it is not in evaluation");
  const Value x = widened(input.value());
  const Value scale =
      1 / sqrt(parameter(call, "running_var", {upright[1]}, upright) + call.scalar("eps"));
  const Value unit =
      (x - spread(parameter(call, "running_mean", {upright[1]}, upright), x)) * spread(scale, x);
  return make_like(input, scaled_and_shifted(call, unit, {upright[1]}, upright),
                   is_contiguous(call.guards(), input.layout())
                       ? MemoryFormat::Contiguous
                       : suggested_format(call.guards(), input.layout()));
}

constexpr Lowering table[] = {
    {"layer_norm", "input normalized_shape weight bias eps cudnn_enable", lower_layer_norm,
     "input weight bias"},
    {"rms_norm", "input normalized_shape weight eps", lower_rms_norm, composite},
    {"group_norm", "input num_groups weight bias eps cudnn_enabled", lower_group_norm, "weight"},
    {"batch_norm", "input weight bias running_mean running_var training momentum eps cudnn_enabled",
     lower_batch_norm, "input weight running_mean running_var"},
};

}  // namespace

std::span<const Lowering> normalization_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
