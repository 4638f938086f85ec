#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backends/compiler/loops/plan.h"

namespace conformance::compiler::runtime {

/// A call's argument at one run. Strides count elements of `dtype`.
struct Array {
  void* data;
  DType dtype;
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> strides;

  std::int64_t count() const;
};

/// Runs `call`, given the address of each of the plan's buffers.
void call_library(const loops::Call& call, std::span<void* const> buffers,
                  std::span<const std::int64_t> symbols, int threads);

/// The primitives, for results that aren't empty.
void matmul(const Array& left, const Array& right, const Array& result, int threads);
/// `transform.kept` is a constant.
void fft(const Array& values, const Transform& transform, const Array& result, int threads);
void argsort(const Array& keys, Direction direction, const Array& result);

}  // namespace conformance::compiler::runtime
