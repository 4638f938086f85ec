#pragma once

#include <cstdint>

#include "generators/swarm.h"
#include "program/elements.h"
#include "program/spread.h"

namespace conformance {

/// What a tensor's elements are like. The last three mix special values into smooth ones.
enum class Texture {
  Smooth,
  /// Small multiples of a half, which tie, cancel and round exactly.
  Round,
  /// Magnitudes down to 10^-4, as weights and gradients have. Careless formulas cancel there.
  Small,
  /// Zeros of both signs, and ones.
  Zeros,
  NonFinite,
  /// Huge and tiny magnitudes, and the ends of an integer dtype's range.
  Extreme,
};

Elements draw_elements(Choices& choices, DType dtype, std::int64_t count, Domain domain,
                       Texture texture);
/// The same for a large tensor, which has smooth values alone.
Spread draw_spread(Choices& choices, DType dtype, Domain domain);

/// A short number such as a person writes, or by the style's chances a neutral or extreme one.
Scalar draw_literal(const Style& style, Category category);

/// A literal that `dtype` cannot hold, by its size or its kind.
Scalar draw_unfit_literal(Choices& choices, DType dtype);

/// The least and greatest finite values of a dtype, or of its parts, and its least normal one.
double least_of(DType dtype);
double greatest_of(DType dtype);
double least_normal_of(DType dtype);

}  // namespace conformance
