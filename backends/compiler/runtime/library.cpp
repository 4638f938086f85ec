#include "backends/compiler/runtime/library.h"

#include <utility>

#include <fmt/format.h>

#include "program/error.h"
#include "program/tensor.h"

/// Null with another BLAS, which then picks its own number of threads.
extern "C" [[gnu::weak]] int MKL_Set_Num_Threads_Local(int threads);

namespace conformance::compiler::runtime {
namespace {

/// Sets this thread's number of BLAS threads, and gives the caller's back.
class BlasThreads {
 public:
  explicit BlasThreads(int threads) : previous_(exchange(threads)) {}
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads() { exchange(previous_); }

 private:
  static int exchange(int threads) {
    return MKL_Set_Num_Threads_Local != nullptr ? MKL_Set_Num_Threads_Local(threads) : 0;
  }

  int previous_;
};

}  // namespace

std::int64_t Array::count() const { return element_count(sizes); }

int blas_size(std::int64_t size) {
  if (std::in_range<int>(size)) return static_cast<int>(size);
  throw UserError(fmt::format("a matrix's size or stride of {} is too large for BLAS", size));
}

void call_library(const loops::Call& call, std::span<void* const> buffers,
                  std::span<const std::int64_t> symbols, int threads) {
  const auto bind = [&](const loops::Call::Argument& argument) {
    const auto& [type, view] = argument;
    const std::int64_t skipped = view.offset.evaluate(symbols) * size_of(real_dtype(type.dtype));
    Array array{static_cast<std::byte*>(buffers[view.buffer]) + skipped, type.dtype,
                evaluate(type.sizes, symbols), evaluate(view.strides, symbols)};
    for (std::int64_t& stride : array.strides) stride /= loops::parts_of(type.dtype);
    return array;
  };
  const Array result = bind(call.result);
  if (result.count() == 0) return;
  const Array first = bind(call.operands[0]);
  const auto& [direction, axis, kept] = call.transform;
  if (call.primitive == Primitive::Argsort) return argsort(first, direction, result);

  const BlasThreads limit(threads);
  if (is_factorization(call.primitive)) return factorize(call.primitive, first, result);
  switch (call.primitive) {
    case Primitive::Matmul: return matmul(first, bind(call.operands[1]), result, threads);
    case Primitive::Fft:
      return fft(first, {direction, axis, kept.evaluate(symbols)}, result, threads);
    default: throw InternalError(fmt::format("no library has {}", call.primitive));
  }
}

}  // namespace conformance::compiler::runtime
