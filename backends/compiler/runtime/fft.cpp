#include <cstddef>
#include <mutex>

#include <fmt/format.h>

#include "backends/compiler/runtime/signals.h"
#include "program/error.h"

namespace {

struct Dimension {
  std::ptrdiff_t length;
  std::ptrdiff_t input_stride;
  std::ptrdiff_t output_stride;
};

using MakePlan = void*(int rank, const Dimension* axes, int batch_rank, const Dimension* batches,
                       void* input, void* output, int sign, unsigned flags);
using UsePlan = void(void* plan);

}  // namespace

// FFTW's interface, which MKL has too. The environment has the library without its headers.
extern "C" {
MakePlan fftw_plan_guru64_dft, fftwf_plan_guru64_dft;
UsePlan fftw_execute, fftwf_execute, fftw_destroy_plan, fftwf_destroy_plan;
}

namespace conformance::compiler::runtime {
namespace {

template <typename Real>
void transform_rows(Real* from, Direction direction, Real* to, std::int64_t count,
                    std::int64_t length) {
  constexpr unsigned preserve_input = 1U << 4U;
  constexpr unsigned plan_by_estimate = 1U << 6U;
  constexpr bool is_double = sizeof(Real) == 8;
  // Of FFTW's functions, only execution is safe on several threads.
  static std::mutex planner;

  const Dimension axis{length, 1, 1};
  const Dimension batches{count, length, length};
  std::unique_lock lock(planner);
  void* plan = (is_double ? fftw_plan_guru64_dft : fftwf_plan_guru64_dft)(
      1, &axis, 1, &batches, from, to, direction == Direction::Forward ? -1 : 1,
      preserve_input | plan_by_estimate);
  if (plan == nullptr) throw InternalError(fmt::format("no FFT plan for length {}", length));
  lock.unlock();
  (is_double ? fftw_execute : fftwf_execute)(plan);
  lock.lock();
  (is_double ? fftw_destroy_plan : fftwf_destroy_plan)(plan);
}

/// Visits each real that is used, with its place among complex rows of `length`.
template <typename Real>
void for_each_real(const Signals<Real>& signals, std::int64_t length, const auto& visit) {
  for (std::int64_t signal = 0; signal < signals.count; ++signal) {
    Real* element = signals.at(signal, 0);
    for (std::int64_t position = 0; position < signals.used; ++position) {
      for (int part = 0; part < signals.parts; ++part)
        visit(element[part], (2 * ((signal * length) + position)) + part);
      element += signals.parts * signals.inner;
    }
  }
}

template <typename Real>
void transform(const Array& values, const Transform& how, const Array& result, int threads) {
  const Signals<Real> from(values, how.axis, values.sizes[how.axis]);
  const Signals<Real> to(result, how.axis, how.kept.constant());
  if (suits_lanes(to.count, to.length)) return transform_in_lanes(from, how.direction, to, threads);

  const auto copy_for = [&](const Signals<Real>& signals) {
    const bool are_rows = signals.parts == 2 && signals.inner == 1 && signals.length == to.length;
    return std::vector<Real>(are_rows ? 0 : 2 * to.count * to.length);
  };
  std::vector<Real> before = copy_for(from);
  std::vector<Real> after = copy_for(to);
  if (!before.empty())
    for_each_real(from, to.length, [&](Real value, std::int64_t place) { before[place] = value; });
  transform_rows(before.empty() ? from.data : before.data(), how.direction,
                 after.empty() ? to.data : after.data(), to.count, to.length);
  if (!after.empty())
    for_each_real(to, to.length, [&](Real& value, std::int64_t place) { value = after[place]; });
}

}  // namespace

void fft(const Array& values, const Transform& transform, const Array& result, int threads) {
  const bool is_double = real_dtype(values.dtype) == DType::Float64;
  (is_double ? runtime::transform<double> : runtime::transform<float>)(values, transform, result,
                                                                       threads);
}

}  // namespace conformance::compiler::runtime
