// As much of cuBLAS and cuFFT as the compiler calls, by their definitions, on the host's memory and
// for complex128 alone.

#include <complex>
#include <numbers>
#include <vector>

#include <library_types.h>

namespace {

using Number = std::complex<double>;

constexpr int not_supported = 15;

struct Plan {
  int length;
  int rows;
};

std::vector<Plan> plans;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int cublasCreate_v2(void** /*handle*/) { return 0; }
int cublasDestroy_v2(void* /*handle*/) { return 0; }
int cublasSetStream_v2(void* /*handle*/, void* /*stream*/) { return 0; }

int cublasGemmStridedBatchedEx(void* /*handle*/, int transpose_a, int transpose_b, int m, int n,
                               int k, const Number* alpha, const Number* a, cudaDataType type,
                               int lda, long long a_stride, const Number* b,
                               cudaDataType /*b_type*/, int ldb, long long b_stride,
                               const Number* beta, Number* c, cudaDataType /*c_type*/, int ldc,
                               long long c_stride, int batches, int /*compute_type*/,
                               int /*algorithm*/) {
  if (type != CUDA_C_64F || *beta != 0.0) return not_supported;
  for (int batch = 0; batch < batches; ++batch, a += a_stride, b += b_stride, c += c_stride) {
    for (int place = 0; place < m * n; ++place) {
      const int row = place % m;
      const int column = place / m;
      Number sum = 0;
      for (int term = 0; term < k; ++term) {
        sum += a[transpose_a ? term + (row * lda) : row + (term * lda)] *
               b[transpose_b ? column + (term * ldb) : term + (column * ldb)];
      }
      c[row + (column * ldc)] = *alpha * sum;
    }
  }
  return 0;
}

int cufftSetStream(int /*plan*/, void* /*stream*/) { return 0; }
int cufftDestroy(int /*plan*/) { return 0; }

int cufftPlan1d(int* plan, int length, int type, int rows) {
  if (type != 0x69) return not_supported;
  *plan = static_cast<int>(plans.size());
  plans.push_back({length, rows});
  return 0;
}

int cufftXtExec(int plan, const Number* from, Number* to, int sign) {
  const auto [length, rows] = plans.at(plan);
  for (int place = 0; place < length * rows; ++place) {
    const int frequency = place % length;
    to[place] = 0;
    for (int term = 0; term < length; ++term) {
      to[place] +=
          from[place - frequency + term] *
          std::polar(1.0, sign * 2 * std::numbers::pi * (term * frequency % length) / length);
    }
  }
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
