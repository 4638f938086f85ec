#include "generators/inputs/numbers.h"

#include <cmath>
#include <limits>

#include "program/error.h"

namespace conformance {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double special_share = 0.3;

double either_sign(Choices& choices, double magnitude) {
  return choices.chance(0.5) ? magnitude : -magnitude;
}

/// Every bit of a double is used, so that arithmetic in too narrow a dtype shows.
double uniform(Choices& choices, double low, double high) {
  return low + (high - low) * 0x1p-53 * choices.below(std::uint64_t{1} << 53);
}

double smooth_real(Choices& choices, Domain domain) {
  switch (domain) {
    case Domain::NonNegative:
    case Domain::Positive: return uniform(choices, 0.1, 3);
    case Domain::NonZero: return either_sign(choices, uniform(choices, 0.3, 2.5));
    case Domain::Unit: return uniform(choices, -0.95, 0.95);
    case Domain::Probability: return uniform(choices, 0.05, 0.95);
    case Domain::AboveOne: return uniform(choices, 1.1, 4);
    case Domain::Bits: return choices.between(0, 7);
    case Domain::Any:
    case Domain::Distinct:
    case Domain::Invertible:
    case Domain::PositiveDefinite: break;
  }
  return either_sign(choices, uniform(choices, 0.03, 2.5));
}

double draw_real(Choices& choices, DType dtype, Domain domain, Texture texture) {
  if (texture == Texture::Round) return std::round(2 * smooth_real(choices, domain)) / 2;
  if (texture == Texture::Small && domain != Domain::Bits) {
    const double origin = domain == Domain::AboveOne ? 1 : 0;
    const double scale = std::pow(10, uniform(choices, -4, 0));
    return origin + (smooth_real(choices, domain) - origin) * scale;
  }
  if (texture <= Texture::Small || !choices.chance(special_share)) {
    return smooth_real(choices, domain);
  }
  if (texture == Texture::Zeros) return choices.pick({0.0, 0.0, -0.0, -0.0, -0.0, -0.0, 1.0, -1.0});
  if (texture == Texture::NonFinite) return choices.pick({infinity, -infinity, not_a_number, 0.0});
  // Past where exp saturates, and past where a square overflows or underflows.
  const double huge = std::pow(greatest_of(dtype), 0.55);
  const double magnitude = choices.pick({20.0, 100.0, 1e-4, 1e-10, huge, 1 / huge});
  return either_sign(choices, magnitude * uniform(choices, 1, 2));
}

std::int64_t draw_integer(Choices& choices, DType dtype, Domain domain, Texture texture) {
  if (domain == Domain::Bits) return choices.between(0, 7);
  if (texture == Texture::Extreme && choices.chance(special_share)) {
    const auto greatest = static_cast<std::int64_t>(
        ~std::uint64_t{0} >> (64 - 8 * size_of(dtype) + (dtype == DType::UInt8 ? 0 : 1)));
    // An odd number in the top quarter has more bits than the float of the same width.
    return choices.pick({greatest, -greatest - 1, greatest / 2 + 2, -(greatest / 4) - 2});
  }
  const bool wide = texture == Texture::Extreme || texture == Texture::NonFinite;
  const std::int64_t limit = wide ? 120 : texture == Texture::Smooth ? 9 : 2;
  const std::int64_t magnitude = choices.between(domain == Domain::Any ? 0 : 1, limit);
  const bool has_sign =
      dtype != DType::UInt8 && (domain == Domain::Any || domain == Domain::NonZero);
  return has_sign && choices.chance(0.5) ? -magnitude : magnitude;
}

Scalar draw_element(Choices& choices, DType dtype, Domain domain, Texture texture) {
  switch (category_of(dtype)) {
    case Category::Bool: return domain != Domain::Any || choices.chance(0.5);
    case Category::Integer: return draw_integer(choices, dtype, domain, texture);
    case Category::Floating: return draw_real(choices, dtype, domain, texture);
    case Category::Complex: break;
  }
  // A complex function is worth running over the whole plane.
  const double real = draw_real(choices, dtype, Domain::Any, texture);
  return std::complex(real, draw_real(choices, dtype, Domain::Any, texture));
}

/// Quarters are exact in every dtype, and tenths in none.
double short_decimal(Choices& choices) {
  const double steps = choices.pick({4.0, 10.0});
  const double magnitude = choices.between(1, static_cast<std::int64_t>(3 * steps)) / steps;
  return choices.chance(0.3) ? -magnitude : magnitude;
}

Scalar ordinary_literal(Choices& choices, Category category) {
  if (category == Category::Integer) return choices.pick({2, 2, 3, 3, 4, 5, 7, 10, -2, -3, -5});
  if (category == Category::Floating) return short_decimal(choices);
  const double real = choices.chance(0.2) ? 0.0 : short_decimal(choices);
  return std::complex(real, short_decimal(choices));
}

/// The literals that compilers fold away or treat specially.
Scalar neutral_literal(Choices& choices, Category category) {
  using Complex = std::complex<double>;
  if (category == Category::Integer) return choices.pick({0, 0, 1, 1, 1, -1, 2});
  if (category == Category::Floating) {
    return choices.pick({0.0, -0.0, 1.0, 1.0, 1.0, -1.0, 2.0, 0.5, -0.5});
  }
  return choices.pick<Complex>({{0, 0}, {1, 0}, {0, 1}, {0, -1}, {-1, 0}, {2, 0}});
}

Scalar extreme_literal(Choices& choices, Category category) {
  if (category == Category::Integer) {
    const std::int64_t power = std::int64_t{1} << choices.pick({7, 8, 15, 16, 24, 31, 32, 53, 62});
    const std::int64_t magnitude = power + choices.between(-1, 1);
    return choices.chance(0.3) ? -magnitude : magnitude;
  }
  const double extreme = either_sign(choices, choices.pick({infinity, infinity, not_a_number, 1e-45,
                                                            1e-20, 1e-8, 7e4, 1e20, 1e39}));
  // Python has no way to write the sign of a NaN.
  const double part = std::isnan(extreme) ? not_a_number : extreme;
  if (category == Category::Floating) return part;
  const double other = short_decimal(choices);
  return choices.chance(0.5) ? std::complex(part, other) : std::complex(other, part);
}

}  // namespace

Elements draw_elements(Choices& choices, DType dtype, std::int64_t count, Domain domain,
                       Texture texture) {
  Elements data(dtype, count);
  if (domain == Domain::Distinct && is_integer(dtype)) {
    const std::vector<std::int64_t> order = choices.permutation(count);
    for (std::int64_t index = 0; index < count; ++index) data.set(index, order[index] - count / 2);
    return data;
  }
  for (std::int64_t index = 0; index < count; ++index) {
    data.set(index, draw_element(choices, dtype, domain, texture));
  }
  return data;
}

Spread draw_spread(Choices& choices, DType dtype, Domain domain) {
  const std::int64_t seed = choices.between(0, Spread::period - 1);
  const bool is_free = domain == Domain::Any || domain == Domain::Distinct || is_complex(dtype);
  if (dtype == DType::Bool) return {seed, is_free ? 0.0 : 1.0, 2};
  if (is_integer(dtype)) return {seed, is_free && dtype != DType::UInt8 ? -7.0 : 1.0, 7};
  if (is_free) return {seed, -2, 2};
  return domain == Domain::AboveOne ? Spread{seed, 1.25, 3.25} : Spread{seed, 0.125, 0.875};
}

Scalar draw_literal(const Style& style, Category category) {
  Choices& choices = style.choices();
  if (category == Category::Bool) return choices.chance(0.6);
  if (style.happens(Chance::NeutralLiteral)) return neutral_literal(choices, category);
  if (style.happens(Chance::ExtremeLiteral)) return extreme_literal(choices, category);
  return ordinary_literal(choices, category);
}

Scalar draw_unfit_literal(Choices& choices, DType dtype) {
  const Category category = category_of(dtype);
  const bool has_room = size_of(real_dtype(dtype)) < 8 && category != Category::Bool;
  if (has_room && (category == Category::Complex || choices.chance(0.8))) {
    const double factor = either_sign(choices, choices.between(3, 9));
    return Scalar(factor * greatest_of(dtype)).to(std::min(category, Category::Floating));
  }
  return ordinary_literal(choices,
                          category < Category::Floating ? Category::Floating : Category::Complex);
}

double least_of(DType dtype) {
  if (dtype == DType::Bool || dtype == DType::UInt8) return 0;
  return -greatest_of(dtype) - (is_integer(dtype) ? 1 : 0);
}

double greatest_of(DType dtype) {
  switch (dtype) {
    case DType::Bool: return 1;
    case DType::UInt8: return 255;
    case DType::Int8:
    case DType::Int16:
    case DType::Int32:
    case DType::Int64: return std::ldexp(1, static_cast<int>(8 * size_of(dtype)) - 1) - 1;
    case DType::Float16:
    case DType::Complex32: return 65504;
    case DType::BFloat16: return 0x1.fep127;
    case DType::Float32:
    case DType::Complex64: return std::numeric_limits<float>::max();
    case DType::Float64:
    case DType::Complex128: return std::numeric_limits<double>::max();
  }
  throw InternalError("not a dtype");
}

double least_normal_of(DType dtype) {
  if (real_dtype(dtype) == DType::Float16) return 0x1p-14;
  return real_dtype(dtype) == DType::Float64 ? 0x1p-1022 : 0x1p-126;
}

}  // namespace conformance
