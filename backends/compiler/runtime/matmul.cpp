#include <algorithm>
#include <complex>
#include <cstring>

#include <dnnl.h>
#include <fmt/format.h>

#include "backends/compiler/runtime/library.h"
#include "program/error.h"

namespace {

/// CBLAS takes a real factor by value and a complex one by address.
template <typename Factor>
using Gemm = void(int layout, int transpose_a, int transpose_b, int m, int n, int k, Factor alpha,
                  const void* a, int lda, const void* b, int ldb, Factor beta, void* c, int ldc);

}  // namespace

// The interfaces are standards, and the environment has the libraries without their headers.
extern "C" {
Gemm<float> cblas_sgemm;
Gemm<double> cblas_dgemm;
Gemm<const void*> cblas_cgemm, cblas_zgemm;
int omp_get_max_threads();
void omp_set_num_threads(int threads);
}

namespace conformance::compiler::runtime {
namespace {

constexpr std::int64_t least_side_for_onednn = 16;
constexpr int row_major = 101;
constexpr int as_is = 111;
constexpr int transposed = 112;

/// A batch of matrices in CBLAS's terms.
struct Matrices {
  explicit Matrices(const Array& array)
      : data(static_cast<std::byte*>(array.data)),
        batch_bytes(array.strides[0] * static_cast<std::int64_t>(size_of(array.dtype))) {
    const bool by_rows = array.strides[2] == 1 && array.strides[1] >= array.sizes[2];
    transposition = by_rows ? as_is : transposed;
    leading = blas_size(array.strides[by_rows ? 1 : 2]);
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
  const int columns = blas_size(result.sizes[2]);
  for (std::int64_t batch = 0; batch < result.sizes[0]; ++batch) {
    gemm(row_major, a.transposition, b.transposition, blas_size(result.sizes[1]), columns,
         blas_size(left.sizes[2]), one, a[batch], a.leading, b[batch], b.leading, zero, c[batch],
         columns);
  }
}

/// It uses the widest vectors of any maker's processor, which MKL does not.
void multiply_on_onednn(const Array& left, const Array& right, const Array& result, int threads) {
  const Matrices a(left);
  const Matrices b(right);
  const Matrices c(result);
  const auto letter = [](const Matrices& factor) {
    return factor.transposition == as_is ? 'N' : 'T';
  };
  const int callers_threads = omp_get_max_threads();
  omp_set_num_threads(threads);
  dnnl_status_t status = dnnl_success;
  for (std::int64_t batch = 0; batch < result.sizes[0] && status == dnnl_success; ++batch) {
    status = dnnl_sgemm(letter(a), letter(b), result.sizes[1], result.sizes[2], left.sizes[2], 1,
                        static_cast<float*>(a[batch]), a.leading, static_cast<float*>(b[batch]),
                        b.leading, 0, static_cast<float*>(c[batch]), result.sizes[2]);
  }
  omp_set_num_threads(callers_threads);
  if (status != dnnl_success)
    throw InternalError(fmt::format("oneDNN's sgemm gave status {}", static_cast<int>(status)));
}

template <typename Real>
void multiply_complex(Gemm<const void*> gemm, const Array& left, const Array& right,
                      const Array& result) {
  const std::complex<Real> one = 1;
  const std::complex<Real> zero = 0;
  multiply<const void*>(gemm, &one, &zero, left, right, result);
}

}  // namespace

void matmul(const Array& left, const Array& right, const Array& result, int threads) {
  if (left.sizes[2] == 0) {
    std::memset(result.data, 0, result.count() * size_of(result.dtype));
    return;
  }
  switch (result.dtype) {
    case DType::Float32:
      if (std::min({left.sizes[1], left.sizes[2], result.sizes[2]}) >= least_side_for_onednn) {
        return multiply_on_onednn(left, right, result, threads);
      }
      return multiply(cblas_sgemm, 1.0F, 0.0F, left, right, result);
    case DType::Float64: return multiply(cblas_dgemm, 1.0, 0.0, left, right, result);
    case DType::Complex64: return multiply_complex<float>(cblas_cgemm, left, right, result);
    case DType::Complex128: return multiply_complex<double>(cblas_zgemm, left, right, result);
    default: throw InternalError(fmt::format("matmul of {}", result.dtype));
  }
}

}  // namespace conformance::compiler::runtime
