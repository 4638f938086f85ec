// Stockham's fast Fourier transform, with a signal in each lane of a vector. No step then moves
// data between lanes, and a transform down the columns of a matrix needs no transpose.

#include <cmath>
#include <complex>
#include <map>
#include <memory>
#include <mutex>
#include <numbers>

#include "backends/compiler/runtime/lanes.h"

namespace conformance::compiler::runtime {
namespace {

/// A group of longer signals would leave the cache.
constexpr std::int64_t longest = 1 << 15;
constexpr std::array radices{4, 2, 3, 5, 7, 11, 13};
constexpr std::int64_t smallest_task = 1 << 15;

/// The powers of the first root of unity, with the zeros among their parts exact.
template <typename Real>
const std::vector<std::complex<Real>>& roots_of_unity(std::int64_t length, Direction direction) {
  static std::mutex mutex;
  static std::map<std::pair<std::int64_t, Direction>, std::vector<std::complex<Real>>> known;
  const std::scoped_lock lock(mutex);
  std::vector<std::complex<Real>>& roots = known[{length, direction}];
  // cos(2 pi q / 4n), as the sine of an angle in [-pi/2, pi/2].
  const auto cosine = [&](std::int64_t quarters) {
    const std::int64_t steps = std::abs((quarters % (4 * length)) - (2 * length)) - length;
    return static_cast<Real>(std::sin(steps * std::numbers::pi_v<long double> / (2 * length)));
  };
  const std::int64_t to_sine = direction == Direction::Forward ? length : 3 * length;
  for (std::int64_t power = std::ssize(roots); power < length; ++power) {
    roots.emplace_back(cosine(4 * power), cosine((4 * power) + to_sine));
  }
  return roots;
}

template <typename Real>
struct Point {
  using Vector = Lanes<Real>::Vector;

  [[gnu::always_inline]] Point operator+(const Point& other) const {
    return {re + other.re, im + other.im};
  }
  [[gnu::always_inline]] Point operator-(const Point& other) const {
    return {re - other.re, im - other.im};
  }
  [[gnu::always_inline]] Point operator*(Real factor) const { return {re * factor, im * factor}; }
  [[gnu::always_inline]] Point operator*(std::complex<Real> root) const {
    return {(re * root.real()) - (im * root.imag()), (re * root.imag()) + (im * root.real())};
  }
  [[gnu::always_inline]] Point conj() const { return {re, -im}; }
  [[gnu::always_inline]] Point times_i() const { return {-im, re}; }

  alignas(64) Vector re;
  Vector im;
};

/// What one thread needs to transform group after group.
template <typename Real>
class Transformer {
 public:
  Transformer(const Signals<Real>& from, Direction direction, const Signals<Real>& to)
      : from_(from),
        to_(to),
        length_(to.length),
        is_forward_(direction == Direction::Forward),
        roots_(roots_of_unity<Real>(length_, direction).data()),
        memory_(std::make_unique_for_overwrite<Points[]>(2 * length_)),
        now_(memory_.get()),
        next_(now_ + length_) {}

  /// A real signal of even length is transformed as a complex one of half that length.
  [[gnu::always_inline]] void run(std::int64_t first) {
    const bool halves_operand = from_.parts == 1 && length_ % 2 == 0;
    const bool halves_result = to_.parts == 1 && length_ % 2 == 0 && !halves_operand;
    Vector* loaded = vectors(now_);
    Lanes<Real>(from_, first).load(loaded);
    for (std::int64_t index = from_.used * from_.parts; index < length_ * from_.parts; ++index)
      loaded[index] = Vector{};
    if (halves_operand) {
      transform(length_ / 2);
      unpack_spectrum();
    } else {
      if (from_.parts == 1) make_complex();
      if (halves_result) pack_spectrum();
      transform(halves_result ? length_ / 2 : length_);
    }
    if (to_.parts == 1 && !halves_result) {
      for (std::int64_t index = 0; index < to_.used; ++index)
        vectors(next_)[index] = now_[index].re;
      std::swap(now_, next_);
    }
    Lanes<Real>(to_, first).store(vectors(now_));
  }

 private:
  using Points = Point<Real>;
  using Vector = Points::Vector;

  static Vector* vectors(Points* points) { return reinterpret_cast<Vector*>(points); }

  [[gnu::always_inline]] void make_complex() {
    for (std::int64_t index = 0; index < length_; ++index)
      next_[index] = {vectors(now_)[index], Vector{}};
    std::swap(now_, next_);
  }

  /// From the transform of `x[2j] + i x[2j + 1]` to that of `x`.
  [[gnu::always_inline]] void unpack_spectrum() {
    const std::int64_t half = length_ / 2;
    for (std::int64_t index = 0; index < to_.used; ++index) {
      if (index > half) {
        next_[index] = next_[length_ - index].conj();
        continue;
      }
      const Points ahead = now_[index == half ? 0 : index];
      const Points behind = now_[index == 0 ? 0 : half - index].conj();
      next_[index] = ((ahead + behind) - ((ahead - behind) * roots_[index]).times_i()) * Real{0.5};
    }
    std::swap(now_, next_);
  }

  /// To the spectrum whose transform is `y[2j] + i y[2j + 1]`, for the real part `y` of this one's.
  [[gnu::always_inline]] void pack_spectrum() {
    const std::int64_t half = length_ / 2;
    for (std::int64_t index = 0; index < half; ++index) {
      const Points low = now_[index] + now_[index == 0 ? 0 : length_ - index].conj();
      const Points high = now_[half + index] + now_[half - index].conj();
      next_[index] = ((low + high) + ((low - high) * roots_[index]).times_i()) * Real{0.5};
    }
    std::swap(now_, next_);
  }

  /// After each pass, `stride` transforms of `count` points are left, and they are interleaved.
  [[gnu::always_inline]] void transform(std::int64_t count) {
    std::int64_t stride = 1;
    for (const int radix : radices) {
      for (; count % radix == 0; count /= radix, stride *= radix) {
        const std::int64_t apart = count / radix * stride;
        for (std::int64_t index = 0; index < count / radix; ++index) {
          const Points* from = now_ + (index * stride);
          Points* to = next_ + (index * stride * radix);
          const std::int64_t power = index * (length_ / count);
          radix == 4 ? butterflies_of_4(from, apart, to, stride, power)
                     : butterflies(radix, from, apart, to, stride, power);
        }
        std::swap(now_, next_);
      }
    }
  }

  [[gnu::always_inline]] void butterflies_of_4(const Points* from, std::int64_t apart, Points* to,
                                               std::int64_t stride, std::int64_t power) const {
    // The fourth root of unity is -i or i.
    const int minus = is_forward_ ? 1 : 3;
    const int plus = 4 - minus;
    const auto [root_minus, root_even, root_plus] =
        std::array{roots_[minus * power], roots_[2 * power], roots_[plus * power]};
    for (std::int64_t each = 0; each < stride; ++each, ++from, ++to) {
      const Points even_sum = from[0] + from[2 * apart];
      const Points even_gap = from[0] - from[2 * apart];
      const Points odd_sum = from[apart] + from[3 * apart];
      const Points odd_gap = (from[apart] - from[3 * apart]).times_i();
      to[0] = even_sum + odd_sum;
      to[minus * stride] = (even_gap - odd_gap) * root_minus;
      to[2 * stride] = (even_sum - odd_sum) * root_even;
      to[plus * stride] = (even_gap + odd_gap) * root_plus;
    }
  }

  [[gnu::always_inline]] void butterflies(int radix, const Points* from, std::int64_t apart,
                                          Points* to, std::int64_t stride,
                                          std::int64_t power) const {
    const std::int64_t turn = length_ / radix;
    for (int output = 0; output < radix; ++output) {
      std::array<std::complex<Real>, radices.back()> weights;
      for (int input = 1; input < radix; ++input)
        weights[input] = roots_[input * output % radix * turn];
      const std::complex<Real> root = roots_[output * power];
      for (std::int64_t each = 0; each < stride; ++each) {
        Points sum = from[each];
        for (int input = 1; input < radix; ++input)
          sum = sum + (from[each + (input * apart)] * weights[input]);
        to[each + (output * stride)] = sum * root;
      }
    }
  }

  const Signals<Real>& from_;
  const Signals<Real>& to_;
  std::int64_t length_;
  bool is_forward_;
  const std::complex<Real>* roots_;
  std::unique_ptr<Points[]> memory_;
  Points* now_;
  Points* next_;
};

#ifdef __x86_64__
template <typename Real>
[[gnu::target("arch=x86-64-v4"),
  clang::min_vector_width(512)]] void run_on_avx512(Transformer<Real>& transformer,
                                                    std::int64_t first) {
  transformer.run(first);
}

template <typename Real>
[[gnu::target("arch=x86-64-v3")]] void run_on_avx2(Transformer<Real>& transformer,
                                                   std::int64_t first) {
  transformer.run(first);
}
#endif

template <typename Real>
void run_group(Transformer<Real>& transformer, std::int64_t first) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v4")) return run_on_avx512(transformer, first);
  if (__builtin_cpu_supports("x86-64-v3")) return run_on_avx2(transformer, first);
#endif
  transformer.run(first);
}

template <typename Real>
void run_groups(const Signals<Real>& from, Direction direction, const Signals<Real>& to,
                int threads) {
  constexpr int width = Lanes<Real>::width;
  const std::int64_t groups = (to.count + width - 1) / width;
  const std::int64_t tasks = std::clamp<std::int64_t>(to.count * to.length / smallest_task, 1,
                                                      std::min<std::int64_t>(threads, groups));
  std::vector<Transformer<Real>> transformers;
  for (int task = 0; task < tasks; ++task) transformers.emplace_back(from, direction, to);
#pragma omp parallel for num_threads(threads) if (tasks > 1)
  for (int task = 0; task < tasks; ++task) {
    for (std::int64_t group = groups * task / tasks; group < groups * (task + 1) / tasks; ++group) {
      run_group(transformers[task], group * width);
    }
  }
}

}  // namespace

bool suits_lanes(std::int64_t count, std::int64_t length) {
  if (count < 4 || length > longest) return false;
  for (const int radix : radices) {
    while (length % radix == 0) length /= radix;
  }
  return length == 1;
}

void transform_in_lanes(const Signals<float>& from, Direction direction, const Signals<float>& to,
                        int threads) {
  run_groups(from, direction, to, threads);
}

void transform_in_lanes(const Signals<double>& from, Direction direction, const Signals<double>& to,
                        int threads) {
  run_groups(from, direction, to, threads);
}

}  // namespace conformance::compiler::runtime
