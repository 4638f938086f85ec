#include <algorithm>
#include <complex>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "backends/compiler/runtime/library.h"
#include "program/error.h"

namespace {

/// CBLAS takes a real factor by value and a complex one by address.
template <typename Factor>
using Gemm = void(int layout, int transpose_a, int transpose_b, int m, int n, int k, Factor alpha,
                  const void* a, int lda, const void* b, int ldb, Factor beta, void* c, int ldc);

}  // namespace

// The interface is a standard, and the environment has the library without its headers.
extern "C" {
Gemm<float> cblas_sgemm;
Gemm<double> cblas_dgemm;
Gemm<const void*> cblas_cgemm, cblas_zgemm;
}

namespace conformance::compiler::runtime {
namespace {

constexpr int row_major = 101;
constexpr int as_is = 111;
constexpr int transposed = 112;

int narrow(std::int64_t size) {
  if (std::in_range<int>(size)) return static_cast<int>(size);
  throw UserError(fmt::format("matmul: a size or stride of {} is too large for BLAS", size));
}

/// A batch of matrices in CBLAS's terms.
struct Matrices {
  explicit Matrices(const Array& array)
      : data(static_cast<std::byte*>(array.data)),
        batch_bytes(array.strides[0] * static_cast<std::int64_t>(size_of(array.dtype))) {
    const bool by_rows = array.strides[2] == 1 && array.strides[1] >= array.sizes[2];
    transposition = by_rows ? as_is : transposed;
    leading = narrow(array.strides[by_rows ? 1 : 2]);
  }

  void* operator[](std::int64_t batch) const { return data + (batch * batch_bytes); }

  std::byte* data;
  std::int64_t batch_bytes;
  int transposition;
  int leading;
};

template <typename Factor>
void multiply(Gemm<Factor> gemm, Factor one, Factor zero, const Array& left, const Array& right,
              const Array& result) {
  const Matrices a(left);
  const Matrices b(right);
  const Matrices c(result);
  const int columns = narrow(result.sizes[2]);
  for (std::int64_t batch = 0; batch < result.sizes[0]; ++batch) {
    gemm(row_major, a.transposition, b.transposition, narrow(result.sizes[1]), columns,
         narrow(left.sizes[2]), one, a[batch], a.leading, b[batch], b.leading, zero, c[batch],
         columns);
  }
}

template <typename Real>
void multiply_complex(Gemm<const void*> gemm, const Array& left, const Array& right,
                      const Array& result) {
  const std::complex<Real> one = 1;
  const std::complex<Real> zero = 0;
  multiply<const void*>(gemm, &one, &zero, left, right, result);
}

}  // namespace

void matmul(const Array& left, const Array& right, const Array& result) {
  if (left.sizes[2] == 0) {
    std::memset(result.data, 0, result.count() * size_of(result.dtype));
    return;
  }
  switch (result.dtype) {
    case DType::Float32: return multiply(cblas_sgemm, 1.0F, 0.0F, left, right, result);
    case DType::Float64: return multiply(cblas_dgemm, 1.0, 0.0, left, right, result);
    case DType::Complex64: return multiply_complex<float>(cblas_cgemm, left, right, result);
    case DType::Complex128: return multiply_complex<double>(cblas_zgemm, left, right, result);
    default: throw InternalError(fmt::format("matmul of {}", result.dtype));
  }
}

}  // namespace conformance::compiler::runtime
