#include "oracles/envelope/numbers.h"

#include <cstring>

namespace conformance::envelope {
namespace {

template <typename Element>
void convert(const Elements& data, Numbers& numbers) {
  const std::byte* source = data.bytes().data();
  for (Number& number : numbers) {
    Element element;
    std::memcpy(&element, source, sizeof element);
    number = element;
    source += sizeof element;
  }
}

template <typename Real>
constexpr Precision precision_of_type() {
  using Limits = std::numeric_limits<Real>;
  return {Limits::epsilon(), Limits::min(), Limits::max()};
}

}  // namespace

Numbers numbers_of(const Elements& data) {
  Numbers numbers(data.size());
  switch (data.dtype()) {
    case DType::Float32: convert<float>(data, numbers); break;
    case DType::Float64: convert<double>(data, numbers); break;
    case DType::Complex64: convert<std::complex<float>>(data, numbers); break;
    case DType::Complex128: convert<Number>(data, numbers); break;
    default:
      for (std::size_t index = 0; index < numbers.size(); ++index) {
        numbers[index] = data.get(index).to_complex();
      }
  }
  return numbers;
}

Precision precision_of(DType dtype) {
  switch (real_dtype(dtype)) {
    case DType::Float16: return {0x1p-10, 0x1p-24, 0x1.ffcp15};
    case DType::BFloat16: return {0x1p-7, 0x1p-126, 0x1.fep127};
    case DType::Float32: return precision_of_type<float>();
    default: return precision_of_type<double>();
  }
}

Number rounded(DType working, Number value) {
  if (working == DType::Float32) return std::complex<float>(value);
  return {round_to(working, value.real()).to_double(), round_to(working, value.imag()).to_double()};
}

}  // namespace conformance::envelope
