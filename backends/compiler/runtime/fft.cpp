#include <cstddef>
#include <mutex>

#include <fmt/format.h>

#include "backends/compiler/runtime/library.h"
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

void fft(const Array& values, Direction direction, const Array& result) {
  constexpr unsigned preserve_input = 1U << 4U;
  constexpr unsigned plan_by_estimate = 1U << 6U;
  // Of FFTW's functions, only execution is safe on several threads.
  static std::mutex planner;

  const bool is_double = values.dtype == DType::Complex128;
  const std::int64_t length = values.sizes.back();
  const Dimension axis{length, 1, 1};
  const Dimension batches{values.count() / length, length, length};
  std::unique_lock lock(planner);
  void* plan = (is_double ? fftw_plan_guru64_dft : fftwf_plan_guru64_dft)(
      1, &axis, 1, &batches, values.data, result.data, direction == Direction::Forward ? -1 : 1,
      preserve_input | plan_by_estimate);
  if (plan == nullptr) throw InternalError(fmt::format("no FFT plan for length {}", length));
  lock.unlock();
  (is_double ? fftw_execute : fftwf_execute)(plan);
  lock.lock();
  (is_double ? fftw_destroy_plan : fftwf_destroy_plan)(plan);
}

}  // namespace conformance::compiler::runtime
