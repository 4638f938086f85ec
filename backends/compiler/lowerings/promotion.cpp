#include "backends/compiler/lowerings/promotion.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "backends/compiler/frontend/call.h"
#include "backends/compiler/ir/identity.h"

namespace conformance::compiler::frontend {
namespace {

using MaybeDType = std::optional<DType>;

MaybeDType combine_ranks(MaybeDType higher, MaybeDType lower) {
  if (!higher || !lower) return higher ? higher : lower;
  if (category_of(*lower) <= category_of(*higher)) return higher;
  return is_floating(*higher) ? complex_dtype(*higher) : *lower;
}

bool fits_integer(const Scalar& value, DType dtype) {
  const std::int64_t greatest = greatest_integer(dtype);
  if (value.category() <= Category::Integer) {
    // A negative integer wraps into an unsigned dtype, if its magnitude fits.
    const std::int64_t least = dtype == DType::UInt8 ? -greatest : -greatest - 1;
    return least <= value.to_int() && value.to_int() <= greatest;
  }
  const double least = dtype == DType::UInt8 ? 0 : static_cast<double>(-greatest - 1);
  return least <= value.to_double() && value.to_double() <= static_cast<double>(greatest);
}

}  // namespace

double greatest_float(DType dtype) {
  switch (real_dtype(dtype)) {
    case DType::Float16: return 65504;
    case DType::BFloat16: return 0x1.fep127;
    case DType::Float32: return std::numeric_limits<float>::max();
    default: return std::numeric_limits<double>::max();
  }
}

DType default_dtype(Category kind) {
  constexpr std::array dtypes{DType::Bool, DType::Int64, DType::Float32, DType::Complex64};
  return dtypes.at(static_cast<std::size_t>(kind));
}

DType result_type(const Tensors& operands) {
  MaybeDType with_axes;
  MaybeDType without_axes;
  MaybeDType numbers;
  for (const Tensor operand : operands) {
    MaybeDType& rank = operand.is_number()   ? numbers
                       : operand.rank() == 0 ? without_axes
                                             : with_axes;
    const DType dtype =
        operand.is_number() ? default_dtype(category_of(operand.dtype())) : operand.dtype();
    rank = rank ? promote_types(*rank, dtype) : dtype;
  }
  return combine_ranks(with_axes, combine_ranks(without_axes, numbers)).value();
}

bool fits(const Scalar& value, DType dtype) {
  if (dtype == DType::Bool) return true;
  const std::complex<double> number = value.to_complex();
  if (!is_complex(dtype) && number.imag() != 0) return false;
  if (is_integer(dtype)) return fits_integer(value, dtype);
  return std::ranges::none_of(std::array{number.real(), number.imag()}, [&](double part) {
    return std::isfinite(part) && std::abs(part) > greatest_float(dtype);
  });
}

void require_fit(Tensor number, DType dtype) {
  if (!number.is_number()) return;
  require(number.guards().test(*number->number, fmt::format("fits {}", dtype),
                               [dtype](const Scalar& value) { return fits(value, dtype); }),
          "a value cannot be converted to {} without overflow", dtype);
}

void require_fill(const Type& type, Tensor value) {
  // A single 16-bit float is filled from a double, so it can overflow to infinity.
  const bool relaxed =
      is_floating(type.dtype) && is_half_width(type.dtype) && product(type.sizes) == 1;
  require_fit(value, relaxed ? DType::Float64 : type.dtype);
}

Value filled(const Type& type, Tensor value) {
  require_fill(type, value);
  return broadcast(convert(value.value(), type.dtype), type.sizes);
}

}  // namespace conformance::compiler::frontend
