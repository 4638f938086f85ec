#include "backends/compiler/cuda/driver/cublas.h"

#include <algorithm>
#include <complex>
#include <limits>

#include <fmt/format.h>
#include <library_types.h>

#include "program/error.h"

namespace conformance::compiler::cuda {
namespace {

// The library's headers come only with its gigabyte of code. Each function returns 0 for success.
using Gemm = int (*)(void* handle, int transpose_a, int transpose_b, int m, int n, int k,
                     const void* alpha, Address a, cudaDataType, int lda, long long a_stride,
                     Address b, cudaDataType, int ldb, long long b_stride, const void* beta,
                     Address c, cudaDataType, int ldc, long long c_stride, int batches,
                     int compute_type, int algorithm);
/// Neither lets tensor cores round a float32 to 10 bits.
constexpr int compute_single = 68;
constexpr int compute_double = 70;
constexpr int any_algorithm = -1;

cudaDataType type_of(DType dtype) {
  switch (dtype) {
    case DType::Float32: return CUDA_R_32F;
    case DType::Float64: return CUDA_R_64F;
    case DType::Complex64: return CUDA_C_32F;
    case DType::Complex128: return CUDA_C_64F;
    default: throw InternalError(fmt::format("matmul of {}", dtype));
  }
}

bool is_transposed(const Operand& matrices) {
  return matrices.strides[2] != 1 || matrices.strides[1] < matrices.sizes[2];
}

std::int64_t leading(const Operand& matrices) {
  return matrices.strides[is_transposed(matrices) ? 2 : 1];
}

}  // namespace

Cublas::Cublas(void* stream, const std::vector<std::string>& paths) : library_("cuBLAS", paths) {
  void* handle = nullptr;
  if (library_.find<int (*)(void**)>("cublasCreate_v2")(&handle) != 0)
    throw EnvironmentError("cuBLAS cannot start");
  handle_.reset(handle, library_.find<int (*)(void*)>("cublasDestroy_v2"));
  library_.find<int (*)(void*, void*)>("cublasSetStream_v2")(handle, stream);
}

std::string Cublas::version() const {
  int number = 0;
  library_.find<int (*)(void*, int*)>("cublasGetVersion_v2")(handle_.get(), &number);
  return fmt::format("{}.{}", number / 10000, number / 100 % 100);
}

bool Cublas::multiply(const Operand& left, const Operand& right, const Operand& result) const {
  const std::int64_t batches = result.sizes[0];
  const std::int64_t rows = result.sizes[1];
  const std::int64_t columns = result.sizes[2];
  const std::int64_t depth = left.sizes[2];
  if (depth == 0 || std::max({batches, rows, columns, depth, leading(left), leading(right)}) >
                        std::numeric_limits<int>::max()) {
    return false;
  }
  const bool is_single = real_dtype(result.dtype) == DType::Float32;
  const std::complex<float> single_one = 1;
  const std::complex<double> double_one = 1;
  const std::complex<double> zero = 0;
  const void* one = is_single ? static_cast<const void*>(&single_one) : &double_one;
  const cudaDataType type = type_of(result.dtype);
  // It reads by columns, and so sees each matrix transposed: it is given the product of those.
  return library_.find<Gemm>("cublasGemmStridedBatchedEx")(
             handle_.get(), is_transposed(right), is_transposed(left), columns, rows, depth, one,
             right.address, type, leading(right), right.strides[0], left.address, type,
             leading(left), left.strides[0], &zero, result.address, type, columns, rows * columns,
             batches, is_single ? compute_single : compute_double, any_algorithm) == 0;
}

}  // namespace conformance::compiler::cuda
