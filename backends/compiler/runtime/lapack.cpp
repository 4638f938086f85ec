#include <algorithm>
#include <complex>
#include <limits>

#include <fmt/format.h>

#include "backends/compiler/runtime/library.h"
#include "program/error.h"

namespace {

// Fortran takes everything by address, and then the length of each string.
using Getrf = void(const int& rows, const int& columns, void* a, const int& lda, int* pivots,
                   int& info);
using Potrf = void(const char* triangle, const int& order, void* a, const int& lda, int& info,
                   std::size_t);
using Trsm = void(const char* side, const char* triangle, const char* transposition,
                  const char* diagonal, const int& rows, const int& columns, const void* alpha,
                  const void* a, const int& lda, void* b, const int& ldb, std::size_t, std::size_t,
                  std::size_t, std::size_t);

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
Getrf sgetrf_, dgetrf_, cgetrf_, zgetrf_;
Potrf spotrf_, dpotrf_, cpotrf_, zpotrf_;
Trsm strsm_, dtrsm_, ctrsm_, ztrsm_;
}
// NOLINTEND(readability-identifier-naming)

namespace conformance::compiler::runtime {
namespace {

/// One row-major matrix, which LAPACK sees as its transpose.
template <typename T>
struct Matrix {
  Matrix(const Array& batch, std::int64_t index)
      : data(static_cast<T*>(batch.data) + (index * batch.sizes[1] * batch.sizes[2])),
        rows(blas_size(batch.sizes[1])),
        columns(blas_size(batch.sizes[2])) {}

  T* row(std::int64_t index) const { return data + (index * columns); }

  T* data;
  int rows;
  int columns;
};

template <typename T>
void eliminate(Getrf getrf, const Matrix<T>& given, const Matrix<T>& result) {
  const std::int64_t order = given.rows;
  std::vector<T> by_columns(order * given.columns);
  for (int row = 0; row < order; ++row) {
    for (int column = 0; column < given.columns; ++column)
      by_columns[(column * order) + row] = given.row(row)[column];
  }
  std::vector<int> exchanged(order);
  int zero_pivot = 0;
  getrf(given.rows, given.columns, by_columns.data(), given.rows, exchanged.data(), zero_pivot);
  for (int row = 0; row < order; ++row) {
    std::fill_n(result.row(row), row, T{});
    for (int column = row; column < given.columns; ++column) {
      const T value = by_columns[(column * order) + row];
      result.row(row)[column] = exchanged[row] == row + 1 ? value : -value;
    }
  }
}

template <typename T>
void substitute(Trsm trsm, const Matrix<T>& given, const Matrix<T>& result) {
  for (int row = 0; row < given.rows; ++row)
    std::copy_n(given.row(row) + given.rows, result.columns, result.row(row));
  const T one = 1;
  trsm("R", "L", "N", "N", result.columns, result.rows, &one, given.data, given.columns,
       result.data, result.columns, 1, 1, 1, 1);
}

template <typename T>
void cholesky(Potrf potrf, const Matrix<T>& given, const Matrix<T>& result) {
  for (int row = 0; row < given.rows; ++row)
    std::fill(std::copy_n(given.row(row), row + 1, result.row(row)), result.row(row + 1), T{});
  int failed_at = 0;
  potrf("U", given.rows, result.data, given.rows, failed_at, 1);
  if (failed_at > 0) result.row(given.rows)[-1] = std::numeric_limits<float>::quiet_NaN();
}

template <typename T>
void factorize_as(Getrf getrf, Trsm trsm, Potrf potrf, Primitive primitive, const Array& matrices,
                  const Array& results) {
  for (std::int64_t index = 0; index < matrices.sizes[0]; ++index) {
    const Matrix<T> given(matrices, index);
    const Matrix<T> result(results, index);
    switch (primitive) {
      case Primitive::Eliminate: eliminate(getrf, given, result); break;
      case Primitive::Substitute: substitute(trsm, given, result); break;
      default: cholesky(potrf, given, result);
    }
  }
}

}  // namespace

void factorize(Primitive primitive, const Array& matrices, const Array& results) {
  switch (matrices.dtype) {
    case DType::Float32:
      return factorize_as<float>(sgetrf_, strsm_, spotrf_, primitive, matrices, results);
    case DType::Float64:
      return factorize_as<double>(dgetrf_, dtrsm_, dpotrf_, primitive, matrices, results);
    case DType::Complex64:
      return factorize_as<std::complex<float>>(cgetrf_, ctrsm_, cpotrf_, primitive, matrices,
                                               results);
    case DType::Complex128:
      return factorize_as<std::complex<double>>(zgetrf_, ztrsm_, zpotrf_, primitive, matrices,
                                                results);
    default: throw InternalError(fmt::format("{} of {}", primitive, matrices.dtype));
  }
}

}  // namespace conformance::compiler::runtime
