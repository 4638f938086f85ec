#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/promotion.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

using enum Direction;

/// Stands for the count of axes in `fftn`, which is as many as its arguments say.
constexpr int any_rank = 0;

/// The operand of a transform on its way to the result, with the layout that it has in eager.
class Signal {
 public:
  Signal(Call& call, int rank, bool promotes_to_complex)
      : call_(call), self_(call.tensor("self")), layout_(self_.layout()) {
    lower_only_if(!is_half_width(self_.dtype()), "its dtype is narrow");
    require(self_.rank() > 0 || rank == any_rank, "it takes at least one dimension");
    const Sizes counts = call.has("n")   ? call.sizes("n")
                         : call.has("s") ? call.sizes("s")
                                         : Sizes();
    Shape given = call.has("dim") ? call.integers("dim") : Shape();
    if (!call.has("dim")) {
      const auto count = rank != any_rank ? rank
                         : call.has("s")  ? std::ssize(counts)
                                          : self_.rank();
      for (std::int64_t axis = -count; axis < 0; ++axis) given.push_back(axis);
    }
    lower_only_if(self_.rank() > 0 && !given.empty(), "it has no axis");
    axes_ = wrap_axes(given, self_.rank());
    require(!call.has("s") || counts.size() == axes_.size(), "it needs a size for each dimension");
    for (std::size_t index = 0; index < axes_.size(); ++index) {
      is_last_given_ = !counts.empty() && (rank == 1 || counts[index] != -1);
      points_.push_back(is_last_given_ ? counts[index] : self_.sizes()[axes_[index]]);
    }
    const DType dtype = complex_dtype(inexact(self_.dtype()));
    value_ = convert(self_.value(), dtype);
    is_promoted_ = promotes_to_complex ? dtype != self_.dtype() : !is_inexact(self_.dtype());
    if (is_promoted_) layout_.strides = preserved_strides(call.guards(), layout_);
  }

  const Axes& axes() const { return axes_; }
  Size& last_count() { return points_.back(); }
  bool is_last_given() const { return is_last_given_; }
  Value& value() { return value_; }

  void conjugate() {
    value_ = conj(value_);
    layout_.conj = !layout_.conj;
  }

  /// Cuts or pads each axis to its count.
  void resize() {
    Guards& guards = call_.guards();
    const MemoryFormat format = suggested_format(guards, layout_);
    bool grows = false;
    for (std::size_t index = 0; index < axes_.size(); ++index) {
      const int axis = axes_[index];
      const Size& count = points_[index];
      require(guards.less(0, count), "it needs at least one point");
      const bool is_longer = guards.less(layout_.sizes[axis], count);
      grows |= is_longer;
      layout_.sizes[axis] = count;
      value_ = is_longer ? padded(value_, axis, count) : slice(value_, {axis}, count);
    }
    if (grows) {
      layout_.strides = format_strides(layout_.sizes, format);
    } else if (!is_promoted_) {
      if (layout_.has_conj_or_neg()) layout_.strides = preserved_strides(guards, layout_);
      if (is_floating(self_.dtype())) call_.saves = "self";
    }
  }

  Value padded(Value value, int axis, const Size& count) const {
    Sizes sizes = value.sizes();
    sizes[axis] = count;
    return embed(call_.builder().constant({value.dtype(), sizes}, 0), value, {axis});
  }

  void transform(int axis, Direction direction) {
    const int last = value_.rank() - 1;
    value_ = transpose(fft(transpose(value_, axis, last), direction), axis, last);
    total_ = total_ * value_.sizes()[axis];
  }

  /// Divides by the count of points if the argument `norm` names `direction`.
  void normalize(Direction direction) {
    const auto norm = call_.get<std::string>("norm", "backward");
    require(norm == "forward" || norm == "backward" || norm == "ortho", "there is no norm '{}'",
            norm);
    if (norm != "ortho" && norm != name_of(direction)) return;
    const Value count = convert(call_.builder().size_of({}, total_), real_dtype(value_.dtype()));
    const Value factor = broadcast(1 / (norm == "ortho" ? sqrt(count) : count), value_.sizes());
    value_ = is_complex(value_.dtype()) ? make_complex(real(value_) * factor, imag(value_) * factor)
                                        : value_ * factor;
  }

  /// Eager's result has the transformed axes innermost. Both groups keep the operand's order, but
  /// for the axis of a real transform, which comes last.
  void lay_out(Axes transformed, bool is_real) {
    const auto is_outer = [&](int left, int right) {
      return call_.guards().less(layout_.strides[right], layout_.strides[left]);
    };
    Axes order = all_axes(self_.rank());
    order.erase(
        std::partition(order.begin(), order.end(),
                       [&](int axis) { return std::ranges::count(transformed, axis) == 0; }),
        order.end());
    std::ranges::stable_sort(order, is_outer);
    std::stable_sort(transformed.begin(), transformed.end() - (is_real ? 1 : 0), is_outer);
    order.insert(order.end(), transformed.begin(), transformed.end());
    std::ranges::reverse(order);
    layout_.sizes = value_.sizes();
    layout_.strides = packed_strides(layout_.sizes, order);
  }

  Tensor result() const { return call_.scope().make(value_, layout_.strides); }

 private:
  Call& call_;
  Tensor self_;
  Layout layout_;
  Axes axes_;
  Sizes points_;
  bool is_last_given_ = false;
  bool is_promoted_ = false;
  Value value_;
  /// The points of all the transforms so far.
  Size total_ = 1;
};

template <int Rank, Direction Way>
Tensor lower_fft(Call& call) {
  Signal signal(call, Rank, Rank != 1);
  signal.resize();
  for (const int axis : signal.axes() | std::views::reverse) signal.transform(axis, Way);
  signal.normalize(Way);
  signal.lay_out(signal.axes(), false);
  // Eager's inverse of a real signal is its forward transform with the conj bit set.
  if (Rank != 1 || Way == Forward || is_complex(call.tensor("self").dtype()))
    return signal.result();
  signal.value() = conj(signal.value());
  return conjugated(signal.result());
}

/// From reals to half a spectrum. `ihfft` is the conjugate of that.
template <int Rank, Direction Way>
Tensor lower_rfft(Call& call) {
  require(!is_complex(call.tensor("self").dtype()), "it takes a real tensor");
  Signal signal(call, Rank, false);
  signal.resize();
  for (const int axis : signal.axes() | std::views::reverse) {
    signal.transform(axis, Forward);
    if (axis != signal.axes().back()) continue;
    signal.value() =
        slice(signal.value(), {axis}, call.guards().divide(signal.last_count(), 2) + 1);
  }
  signal.normalize(Way);
  signal.lay_out(signal.axes(), true);
  return Way == Forward ? signal.result() : conjugated(signal.result());
}

/// The real part of the inverse transform is that of the half spectrum with its mirrored
/// frequencies doubled. `hfft` takes the conjugate of the spectrum.
template <int Rank, Direction Way>
Tensor lower_irfft(Call& call) {
  Signal signal(call, Rank, true);
  const Size points = signal.is_last_given() ? signal.last_count() : (signal.last_count() - 1) * 2;
  require(call.guards().less(0, points), "it needs at least one point");
  signal.last_count() = call.guards().divide(points, 2) + 1;
  if (Way == Forward) signal.conjugate();
  signal.resize();
  Axes others = signal.axes();
  const int axis = others.back();
  others.pop_back();
  for (const int other : others) signal.transform(other, Backward);
  if (!others.empty()) signal.lay_out(others, false);

  const Value half = signal.value();
  const Value frequency = call.builder().iota(half.sizes(), axis);
  const Value unpaired =
      equal(frequency, 0) | equal(frequency * 2, call.builder().size_of(half.sizes(), points));
  signal.value() =
      signal.padded(select(unpaired, convert(real(half), half.dtype()), half + half), axis, points);
  signal.transform(axis, Backward);
  signal.value() = real(signal.value());
  signal.normalize(Way);
  signal.lay_out({axis}, true);
  return signal.result();
}

/// The form that does not pad its signal.
Tensor lower_stft(Call& call) {
  const Tensor self = call.tensor("self");
  const std::int64_t points = call.integer("n_fft");
  const std::int64_t width = call.integer("win_length", points);
  lower_only_if(!call.statement().op.ends_with(".center") && call.flag("return_complex") &&
                    call.has("window") && is_floating(self.dtype()) && !self.layout().is_empty(),
                "it is not a windowed transform of reals to complex numbers");
  Tensor window = call.tensor("window");
  require((self.rank() == 1 || self.rank() == 2) && 0 < width && width <= points &&
              call.guards().unify(window.sizes(), {width}),
          "its signal or its window has the wrong sizes");
  lower_only_if(window.dtype() == self.dtype(), "its window has another dtype");
  const std::int64_t left = (points - width) / 2;
  if (width < points) window = call("pad", window, Shape{left, points - width - left});
  const Tensor frames = call("unfold", self, -1, points, call.integer("hop_length", points / 4));
  const Tensor spectra =
      call(call.flag("onesided", true) ? "fft.rfft" : "fft.fft", call("mul", frames, window),
           named("norm", call.flag("normalized") ? "ortho" : "backward"));
  return transposed(spectra, self.rank() - 1, self.rank());
}

constexpr std::string_view one_axis = "self n dim norm";
constexpr std::string_view several = "self s dim norm";

constexpr Lowering table[] = {
    {"fft.fft", one_axis, lower_fft<1, Forward>},
    {"fft.fft2", several, lower_fft<2, Forward>},
    {"fft.fftn", several, lower_fft<any_rank, Forward>},
    {"fft.ifft", one_axis, lower_fft<1, Backward>},
    {"fft.ifft2", several, lower_fft<2, Backward>},
    {"fft.ifftn", several, lower_fft<any_rank, Backward>},
    {"fft.rfft", one_axis, lower_rfft<1, Forward>},
    {"fft.rfft2", several, lower_rfft<2, Forward>},
    {"fft.rfftn", several, lower_rfft<any_rank, Forward>},
    {"fft.ihfft", one_axis, lower_rfft<1, Backward>},
    {"fft.irfft", one_axis, lower_irfft<1, Backward>},
    {"fft.irfft2", several, lower_irfft<2, Backward>},
    {"fft.irfftn", several, lower_irfft<any_rank, Backward>},
    {"fft.hfft", one_axis, lower_irfft<1, Forward>},
    {"fft.hfft2", several, lower_irfft<2, Forward>},
    {"fft.hfftn", several, lower_irfft<any_rank, Forward>},
    {"stft", "self n_fft hop_length win_length window * normalized onesided return_complex",
     lower_stft, composite},
};

}  // namespace

std::span<const Lowering> fourier_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
