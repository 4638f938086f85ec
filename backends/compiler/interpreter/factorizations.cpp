#include "backends/compiler/interpreter/factorizations.h"

#include <cmath>
#include <complex>

namespace conformance::compiler {
namespace {

template <typename T>
using Matrix = std::vector<std::vector<T>>;

template <typename T>
void eliminate(Matrix<T>& rows) {
  const auto size = [](T value) { return std::abs(std::real(value)) + std::abs(std::imag(value)); };
  for (std::size_t step = 0; step < rows.size(); ++step) {
    std::size_t best = step;
    for (std::size_t row = step + 1; row < rows.size(); ++row) {
      if (size(rows[row][step]) > size(rows[best][step])) best = row;
    }
    std::swap(rows[step], rows[best]);
    std::vector<T>& top = rows[step];
    for (std::size_t column = step; best != step && column < top.size(); ++column)
      top[column] = -top[column];
    for (std::size_t row = step + 1; row < rows.size(); ++row) {
      const T factor = top[step] == T{} ? T{} : rows[row][step] / top[step];
      rows[row][step] = 0;
      for (std::size_t column = step + 1; column < top.size(); ++column)
        rows[row][column] -= factor * top[column];
    }
  }
}

template <typename T>
void substitute(Matrix<T>& rows) {
  const std::size_t order = rows.size();
  for (std::size_t row = order; row-- > 0;) {
    for (std::size_t column = order; column < rows[row].size(); ++column) {
      for (std::size_t later = row + 1; later < order; ++later)
        rows[row][column] -= rows[row][later] * rows[later][column];
      rows[row][column] /= rows[row][row];
    }
  }
  for (std::vector<T>& row : rows) row.erase(row.begin(), row.begin() + order);
}

double conjugate(double value) { return value; }
std::complex<double> conjugate(std::complex<double> value) { return std::conj(value); }

template <typename T>
void cholesky(Matrix<T>& rows) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t column = 0; column <= row; ++column) {
      T& entry = rows[row][column];
      for (std::size_t before = 0; before < column; ++before)
        entry -= rows[row][before] * conjugate(rows[column][before]);
      if (column < row) {
        entry /= std::real(rows[column][column]);
        rows[column][row] = 0;
      } else {
        entry = std::real(entry) > 0 ? std::sqrt(std::real(entry)) : NAN;
      }
    }
  }
}

template <typename T>
std::vector<Scalar> factorized_as(T (Scalar::*read)() const, Primitive primitive,
                                  std::span<const Scalar> elements, const Shape& sizes) {
  std::vector<Scalar> results;
  for (auto next = elements.begin(); next != elements.end();) {
    Matrix<T> rows(sizes[1], std::vector<T>(sizes[2]));
    for (std::vector<T>& row : rows) {
      for (T& entry : row) entry = (*next++.*read)();
    }
    switch (primitive) {
      case Primitive::Eliminate: eliminate(rows); break;
      case Primitive::Substitute: substitute(rows); break;
      default: cholesky(rows);
    }
    for (const std::vector<T>& row : rows) results.insert(results.end(), row.begin(), row.end());
  }
  return results;
}

}  // namespace

std::vector<Scalar> factorized(Primitive primitive, std::span<const Scalar> elements,
                               const Shape& sizes) {
  return !elements.empty() && elements.front().category() == Category::Complex
             ? factorized_as(&Scalar::to_complex, primitive, elements, sizes)
             : factorized_as(&Scalar::to_double, primitive, elements, sizes);
}

}  // namespace conformance::compiler
