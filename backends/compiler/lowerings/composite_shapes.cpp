#include <algorithm>

#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

Tensors with_rank(const Call& call, std::string_view op) {
  require(!call.tensors("tensors").empty(), "it needs tensors");
  return call.all(op, {call.tensors("tensors")});
}

Tensor lower_hstack(Call& call) {
  const Tensors tensors = with_rank(call, "atleast_1d");
  return call("cat", tensors, tensors[0].rank() == 1 ? 0 : 1);
}

Tensor lower_vstack(Call& call) { return call("cat", with_rank(call, "atleast_2d"), 0); }
Tensor lower_dstack(Call& call) { return call("cat", with_rank(call, "atleast_3d"), 2); }

template <int Axis>
Tensor lower_mirror(Call& call) {
  require(call.tensor("self").rank() > Axis, "its operand has too few dimensions");
  return call("flip", call.tensor("self"), Shape{Axis});
}

Tensor lower_rot90(Call& call) {
  const Tensor self = call.tensor("self");
  const Shape given = call.has("dims") ? call.integers("dims") : Shape{0, 1};
  require(self.rank() >= 2 && given.size() == 2, "it turns two dimensions");
  const Axes axes = wrap_axes(given, self.rank());
  const std::int64_t turns = ((call.integer("k", 1) % 4) + 4) % 4;
  if (turns == 0) return call("clone", self, named("memory_format", MemoryFormat::Contiguous));
  if (turns == 2) return call("flip", self, axes);
  const Tensor flipped = call("flip", self, Axes{axes[turns == 1 ? 1 : 0]});
  // Eager transposes in place, so its result is no view.
  return call("clone", transposed(flipped, axes[0], axes[1]));
}

Tensor lower_tile(Call& call) {
  const Tensor self = call.tensor("self");
  Sizes counts = call.sizes("dims");
  counts.insert(counts.begin(), std::max<std::ptrdiff_t>(self.rank() - std::ssize(counts), 0), 1);
  return call("repeat", self, counts);
}

Tensor lower_repeat_interleave(Call& call) {
  const Tensor self = call.tensor("self");
  const Size count = to_sizes({call.size("repeats")})[0];
  lower_only_if(self.rank() > 0 || !call.has("dim"), "its operand is 0-dim");
  const Value value = call.has("dim") ? self.value() : flatten(self.value());
  const int axis = wrap_axis(call.integer("dim", 0), value.rank());
  Sizes once = value.sizes();
  once.insert(once.begin() + axis + 1, 1);
  Sizes repeated = once;
  repeated[axis + 1] = count;
  Sizes merged = value.sizes();
  merged[axis] = merged[axis] * count;
  return call.scope().make(reshape(broadcast(reshape(value, once), repeated), merged));
}

template <bool ToSpace>
Tensor lower_pixel_shuffle(Call& call) {
  Guards& guards = call.guards();
  const Tensor self = call.tensor("self");
  const std::int64_t factor = call.integer(ToSpace ? "upscale_factor" : "downscale_factor");
  require(self.rank() >= 3 && factor > 0, "it needs three dimensions and a positive factor");
  lower_only_if(!self.layout().is_empty(), "its operand is empty");
  const auto part = [&](const Size& size, std::int64_t count) {
    require(guards.divide(size, count) * count == size, "{} does not divide {}", count, size);
    return guards.divide(size, count);
  };
  Sizes sizes(self.sizes().begin(), self.sizes().end() - 3);
  const Size batch = product(sizes);
  const Size* given = &self.sizes()[self.rank() - 3];
  Value value;
  if (ToSpace) {
    const Size channels = part(given[0], factor * factor);
    value = permute(reshape(self.value(), {batch * channels, factor, factor, given[1], given[2]}),
                    {0, 3, 1, 4, 2});
    sizes.insert(sizes.end(), {channels, given[1] * factor, given[2] * factor});
  } else {
    const Size height = part(given[1], factor);
    const Size width = part(given[2], factor);
    value = permute(reshape(self.value(), {batch * given[0], height, factor, width, factor}),
                    {0, 2, 4, 1, 3});
    sizes.insert(sizes.end(), {given[0] * factor * factor, height, width});
  }
  const MemoryFormat format = suggested_format(guards, self.layout());
  lower_only_if(format != MemoryFormat::ChannelsLast3d, "its operand has its channels last");
  return call.scope().make(reshape(value, sizes), format_strides(sizes, format));
}

template <int Rounding>
Tensor lower_fftshift(Call& call) {
  const Tensor self = call.tensor("self");
  lower_only_if(self.rank() > 0, "its operand is 0-dim");
  Axes axes = all_axes(self.rank());
  if (call.has("dim")) {
    axes.clear();
    for (const std::int64_t axis : call.integers("dim"))
      axes.push_back(wrap_axis(axis, self.rank()));
  }
  Shape shifts;
  for (const int axis : axes)
    shifts.push_back((call.guards().fix(self.sizes()[axis]) + Rounding) / 2);
  return call("roll", self, shifts, axes);
}

Tensor lower_constant_pad(Call& call) {
  lower_only_if(!is_complex(call.number("value", 0).dtype()), "its value is complex");
  return call("pad", call.tensor("self"), call.given("pad"), "constant", call.given("value"));
}

Tensor lower_diff(Call& call) {
  Tensor result = call.tensor("self");
  const std::int64_t order = call.integer("n", 1);
  require(result.rank() > 0 && order >= 0, "it needs an axis, and an order of at least 0");
  const int axis = wrap_axis(call.integer("dim", -1), result.rank());
  if (call.has("prepend") || call.has("append")) {
    lower_only_if(order > 0, "it ignores its ends");
    Tensors parts{result};
    if (call.has("prepend")) parts.insert(parts.begin(), call.tensor("prepend"));
    if (call.has("append")) parts.push_back(call.tensor("append"));
    for (const Tensor part : parts) require(part.rank() == result.rank(), "its ranks must match");
    result = call("cat", parts, axis);
  }
  if (order == 0) return call("clone", result);
  for (std::int64_t round = 0; round < order && result.sizes()[axis] != 0; ++round) {
    const Size length = result.sizes()[axis] - 1;
    result = call(result.dtype() == DType::Bool ? "logical_xor" : "sub",
                  sliced(result, {axis, 1}, length), sliced(result, {axis}, length));
  }
  return result;
}

constexpr Lowering table[] = {
    {"hstack", "tensors", lower_hstack, composite},
    {"vstack", "tensors", lower_vstack, composite},
    {"dstack", "tensors", lower_dstack, composite},
    {"flipud", "self", lower_mirror<0>, composite},
    {"fliplr", "self", lower_mirror<1>, composite},
    {"rot90", "self k dims", lower_rot90, composite},
    {"tile", "self dims", lower_tile, composite},
    {"repeat_interleave", "self repeats dim", lower_repeat_interleave},
    {"pixel_shuffle", "self upscale_factor", lower_pixel_shuffle<true>},
    {"pixel_unshuffle", "self downscale_factor", lower_pixel_shuffle<false>},
    {"fft.fftshift", "self dim", lower_fftshift<0>, composite},
    {"fft.ifftshift", "self dim", lower_fftshift<1>, composite},
    {"constant_pad_nd", "self pad value", lower_constant_pad, composite},
    {"diff", "self n dim prepend append", lower_diff, composite},
};

}  // namespace

std::span<const Lowering> composite_shape_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
