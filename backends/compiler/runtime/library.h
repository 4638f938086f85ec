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

/// A size or a stride as BLAS and LAPACK take it. Throws UserError if it is too large.
int blas_size(std::int64_t size);

/// The primitives, for results that aren't empty.
void matmul(const Array& left, const Array& right, const Array& result, int threads);
/// `transform.kept` is a constant.
void fft(const Array& values, const Transform& transform, const Array& result, int threads);
void argsort(const Array& keys, Direction direction, const Array& result);
void factorize(Primitive primitive, const Array& matrices, const Array& results);

}  // namespace conformance::compiler::runtime
