#include "program/elements.h"

#include <array>
#include <cstring>

#include "program/error.h"

namespace conformance {
namespace {

/// Calls `visit` with a zero of the C++ type that holds `dtype`, or one part of it.
template <typename Visitor>
auto with_part_type(DType dtype, const Visitor& visit) {
  switch (dtype) {
    case DType::Bool:
    case DType::UInt8: return visit(std::uint8_t{});
    case DType::Int8: return visit(std::int8_t{});
    case DType::Int16: return visit(std::int16_t{});
    case DType::Int32: return visit(std::int32_t{});
    case DType::Int64: return visit(std::int64_t{});
    case DType::BFloat16: return visit(__bf16{});
    case DType::Float16:
    case DType::Complex32: return visit(_Float16{});
    case DType::Float32:
    case DType::Complex64: return visit(float{});
    case DType::Float64:
    case DType::Complex128: return visit(double{});
  }
  throw InternalError("not a dtype");
}

}  // namespace

Scalar load(DType dtype, const std::byte* address) {
  return with_part_type(dtype, [&]<typename Part>(Part) -> Scalar {
    std::array<Part, 2> parts{};
    std::memcpy(parts.data(), address, size_of(dtype));
    if constexpr (std::is_integral_v<Part>) {
      return Scalar(std::int64_t{parts[0]}).to(category_of(dtype));
    } else {
      const std::complex value(static_cast<double>(parts[0]), static_cast<double>(parts[1]));
      return is_complex(dtype) ? Scalar(value) : Scalar(value.real());
    }
  });
}

void store(DType dtype, std::byte* address, const Scalar& value) {
  with_part_type(dtype, [&]<typename Part>(Part) {
    std::array<Part, 2> parts{};
    if constexpr (std::is_integral_v<Part>) {
      parts[0] = static_cast<Part>(value.to(category_of(dtype)).to_int());
    } else {
      const std::complex<double> number = value.to_complex();
      parts = {static_cast<Part>(number.real()), static_cast<Part>(number.imag())};
    }
    std::memcpy(address, parts.data(), size_of(dtype));
  });
}

Scalar round_to(DType dtype, const Scalar& value) {
  std::array<std::byte, size_of(DType::Complex128)> bytes{};
  store(dtype, bytes.data(), value);
  return load(dtype, bytes.data());
}

Elements::Elements(DType dtype, const std::vector<Scalar>& values)
    : Elements(dtype, std::ssize(values)) {
  for (std::int64_t index = 0; index < size(); ++index) set(index, values[index]);
}

Scalar Elements::get(std::int64_t index) const {
  return load(dtype_, &bytes_.at(index * size_of(dtype_)));
}

void Elements::set(std::int64_t index, const Scalar& value) {
  store(dtype_, &bytes_.at(index * size_of(dtype_)), value);
}

}  // namespace conformance
