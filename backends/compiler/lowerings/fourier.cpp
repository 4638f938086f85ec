#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/promotion.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

/// The operand of a one-dimensional transform, with the transformed axis last.
class Signal {
 public:
  explicit Signal(Call& call) : call_(call), self_(call.tensor("self")) {
    require(self_.rank() > 0, "it takes at least one dimension");
    require(!is_half_width(self_.dtype()), "it does not take {}", self_.dtype());
    axis_ = wrap_axis(call.integer("dim", -1), self_.rank());
    layout_ = self_.layout();
  }

  const Size& length() const { return self_.sizes()[axis_]; }
  int last() const { return self_.rank() - 1; }

  /// The number of points: the argument `n`, or else `otherwise`.
  Size points(const Size& otherwise) const {
    const Size count = call_.has("n") ? call_.integer("n") : otherwise;
    require(call_.guards().less(0, count), "it needs at least one point");
    return count;
  }

  /// The operand as complex numbers, cut or padded to `count`.
  Value values(const Size& count, bool promotes_to_complex) {
    Guards& guards = call_.guards();
    const DType dtype = complex_dtype(inexact(self_.dtype()));
    const Value value = transpose(convert(self_.value(), dtype), axis_, last());
    const bool promoted = promotes_to_complex ? dtype != self_.dtype() : !is_inexact(self_.dtype());
    if (promoted) layout_.strides = preserved_strides(guards, layout_);
    const MemoryFormat format = suggested_format(guards, layout_);
    layout_.sizes[axis_] = count;
    if (!guards.less(length(), count)) {
      if (!promoted && (layout_.conj || layout_.neg))
        layout_.strides = preserved_strides(guards, layout_);
      if (!promoted && is_floating(self_.dtype())) call_.saves = "self";
      return slice(value, {last()}, count);
    }
    layout_.strides = format_strides(layout_.sizes, format);
    Sizes sizes = value.sizes();
    sizes.back() = count;
    return embed(call_.builder().constant({dtype, sizes}, 0), value, {last()});
  }

  Value transform(Value values, Direction direction) const {
    const auto norm = call_.get<std::string>("norm", "backward");
    require(norm == "forward" || norm == "backward" || norm == "ortho", "there is no norm '{}'",
            norm);
    const Value sums = fft(values, direction);
    if (norm != "ortho" && norm != name_of(direction)) return sums;
    const Value count = convert(call_.builder().size_of(sums.sizes(), sums.sizes().back()),
                                real_dtype(sums.dtype()));
    const Value divisor = norm == "ortho" ? sqrt(count) : count;
    return make_complex(real(sums) / divisor, imag(sums) / divisor);
  }

  /// Eager's result has the transformed axis innermost, and the others in the operand's order.
  Tensor result(Value transformed) const {
    Axes order = all_axes(self_.rank());
    std::swap(order[axis_], order.back());
    std::stable_sort(order.begin(), order.end() - 1, [&](int left, int right) {
      return call_.guards().less(layout_.strides[right], layout_.strides[left]);
    });
    std::ranges::reverse(order);
    const Value value = transpose(transformed, axis_, last());
    return call_.scope().make(value, packed_strides(value.sizes(), order));
  }

 private:
  Call& call_;
  Tensor self_;
  int axis_ = 0;
  /// Of what eager hands to its library.
  Layout layout_;
};

template <Direction Way>
Tensor lower_fft(Call& call) {
  Signal signal(call);
  const Value sums = signal.transform(signal.values(signal.points(signal.length()), false), Way);
  // Eager's inverse of a real signal is its forward transform with the conj bit set.
  const bool is_lazy = Way == Direction::Backward && !is_complex(call.tensor("self").dtype());
  return is_lazy ? conjugated(signal.result(conj(sums))) : signal.result(sums);
}

Tensor lower_rfft(Call& call) {
  require(!is_complex(call.tensor("self").dtype()), "it takes a real tensor");
  Signal signal(call);
  const Size points = signal.points(signal.length());
  const Value spectrum = signal.transform(signal.values(points, false), Direction::Forward);
  return signal.result(slice(spectrum, {signal.last()}, call.guards().divide(points, 2) + 1));
}

/// The real part of the inverse transform is that of the half spectrum with its mirrored
/// frequencies doubled.
Tensor lower_irfft(Call& call) {
  Signal signal(call);
  const Size points = signal.points((signal.length() - 1) * 2);
  const Value half = signal.values(call.guards().divide(points, 2) + 1, true);
  const Value frequency = call.builder().iota(half.sizes(), signal.last());
  const Value unpaired =
      equal(frequency, 0) | equal(frequency * 2, call.builder().size_of(half.sizes(), points));
  Sizes sizes = half.sizes();
  sizes.back() = points;
  const Value spectrum =
      embed(call.builder().constant({half.dtype(), sizes}, 0),
            select(unpaired, convert(real(half), half.dtype()), half + half), {signal.last()});
  return signal.result(real(signal.transform(spectrum, Direction::Backward)));
}

constexpr Lowering table[] = {
    {"fft.fft", "self n dim norm", lower_fft<Direction::Forward>},
    {"fft.ifft", "self n dim norm", lower_fft<Direction::Backward>},
    {"fft.rfft", "self n dim norm", lower_rfft},
    {"fft.irfft", "self n dim norm", lower_irfft},
};

}  // namespace

std::span<const Lowering> fourier_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
