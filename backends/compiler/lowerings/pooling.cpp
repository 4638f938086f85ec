#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/reduction.h"
#include "backends/compiler/lowerings/windows.h"

namespace conformance::compiler::frontend {
namespace {

Tensor operand_of(const Call& call, int rank) {
  const Tensor self = call.tensor("self");
  lower_only_if(is_floating(self.dtype()) && !self.layout().is_empty(),
                "it is empty or not floating");
  require(self.rank() == rank + 1 || self.rank() == rank + 2, "its operand has the wrong rank");
  return self;
}

/// With `ceil_mode`, a last window may hang over the padding if it starts before that.
std::vector<Sliding> windows_of(const Call& call, Tensor self, int rank) {
  const Shape taps = per_axis(call, "kernel_size", rank, 1);
  const bool has_stride = call.has("stride") && !call.integers("stride").empty();
  const Shape strides = has_stride ? per_axis(call, "stride", rank, 1) : taps;
  const Shape paddings = per_axis(call, "padding", rank, 0);
  const Shape dilations = per_axis(call, "dilation", rank, 1);
  std::vector<Sliding> axes;
  for (int axis = 0; axis < rank; ++axis) {
    Sliding& sliding = axes.emplace_back(taps[axis], strides[axis], dilations[axis], paddings[axis],
                                         paddings[axis]);
    lower_only_if(2 * sliding.before <= sliding.taps, "its padding is wide");
    const std::int64_t size = call.guards().fix(self.sizes()[self.rank() - rank + axis]);
    const std::int64_t room = size + (2 * sliding.before) - sliding.reach();
    lower_only_if(room >= 0, "its window is longer than its input");
    const std::int64_t last = (room + sliding.stride - 1) / sliding.stride * sliding.stride;
    if (call.flag("ceil_mode") && last < size + sliding.before) sliding.after += last - room;
  }
  return axes;
}

/// Eager pools one axis as two, and a single volume as a batch of one.
Tensor pooled(Tensor self, Value value, int rank) {
  lower_only_if(rank < 3 || self.rank() == 5 || is_contiguous(self.guards(), self.layout()),
                "its operand may have its channels last");
  const Tensor batched = rank == 1 ? unsqueezed(self, self.rank() - 1) : self;
  const bool is_last =
      suggested_format(self.guards(), batched.layout()) != MemoryFormat::Contiguous;
  lower_only_if(!is_last || rank == 2, "its operand has its channels last");
  return self.scope().make(convert(value, self.dtype()),
                           format_strides(value.sizes(), is_last ? MemoryFormat::ChannelsLast
                                                                 : MemoryFormat::Contiguous));
}

Value sum_of(const Values& terms) {
  return std::accumulate(terms.begin() + 1, terms.end(), terms[0]);
}

template <int Rank>
Tensor lower_avg_pool(Call& call) {
  const Tensor self = operand_of(call, Rank);
  std::vector<Sliding> axes = windows_of(call, self, Rank);
  const Value x = widened(self.value());
  const Value sums = sum_of(taps_of(call.guards(), x, axes, 0));
  Sizes counted(x.sizes().end() - Rank, x.sizes().end());
  for (int axis = 0; call.flag("count_include_pad", true) && axis < Rank; ++axis) {
    const std::int64_t padding = std::exchange(axes[axis].before, 0);
    counted[axis] = counted[axis] + (2 * padding);
    axes[axis].after -= padding;
  }
  const Value ones = call.builder().constant({x.dtype(), counted}, 1);
  return pooled(self, sums / spread(sum_of(taps_of(call.guards(), ones, axes, 0)), sums), Rank);
}

/// The first greatest element gets the gradient, or else the last NaN.
template <int Rank>
Tensor lower_max_pool(Call& call) {
  const Tensor self = operand_of(call, Rank);
  const std::vector<Sliding> axes = windows_of(call, self, Rank);
  const Value x = widened(self.value());
  const Values taps = taps_of(call.guards(), x, axes, -infinity);
  const Values inside = taps_of(call.guards(), like(x, 1), axes, 0);
  Value best = taps[0];
  Value is_found = inside[0] > 0;
  for (std::size_t index = 1; index < taps.size(); ++index) {
    best = select((taps[index] > best) | is_nan(taps[index]) | ~is_found, taps[index], best);
    is_found = is_found | (inside[index] > 0);
  }
  return pooled(self, best, Rank);
}

template <int Rank>
Tensor lower_adaptive_avg_pool(Call& call) {
  constexpr std::int64_t most_uneven = 16;
  const Tensor self = operand_of(call, Rank);
  const Shape counts = per_axis(call, "output_size", Rank, 0);
  Value x = widened(self.value());
  for (int axis = self.rank() - Rank; const std::int64_t count : counts) {
    lower_only_if(count > 0 && count <= most_uneven, "its result is empty or large");
    const std::int64_t size = call.guards().fix(x.sizes()[axis]);
    Values means;
    for (std::int64_t index = 0; index < count; ++index) {
      const std::int64_t start = index * size / count;
      const std::int64_t end = (((index + 1) * size) + count - 1) / count;
      means.push_back(mean_over(slice(x, {axis, start}, end - start), {axis}));
    }
    x = concat(means, axis++);
  }
  if (std::ranges::max(counts) == 1) call.saves = "";
  return pooled(self, x, Rank);
}

constexpr std::string_view averaging =
    "self kernel_size stride padding ceil_mode count_include_pad";
constexpr std::string_view maximizing = "self kernel_size stride padding dilation ceil_mode";

constexpr Lowering table[] = {
    {"avg_pool1d", averaging, lower_avg_pool<1>, "self"},
    {"avg_pool2d", averaging, lower_avg_pool<2>, "self"},
    {"max_pool1d", maximizing, lower_max_pool<1>, "self"},
    {"max_pool2d", maximizing, lower_max_pool<2>, "self"},
    {"max_pool3d", maximizing, lower_max_pool<3>, "self"},
    {"adaptive_avg_pool1d", "self output_size", lower_adaptive_avg_pool<1>, "self"},
    {"adaptive_avg_pool2d", "self output_size", lower_adaptive_avg_pool<2>, "self"},
};

}  // namespace

std::span<const Lowering> pooling_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
