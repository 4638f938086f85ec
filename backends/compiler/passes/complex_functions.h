#pragma once

#include "backends/compiler/ir/builder.h"

/// Complex functions as formulas on real parts, in single or double precision. They avoid spurious
/// overflow and underflow, stay accurate near zero, and have the branch cuts and special values of
/// Annex G of the C standard.
namespace conformance::compiler::formulas {

struct Parts {
  Value re;
  Value im;
};

/// How the squares of single-precision parts are kept in range.
enum class Range {
  /// They are computed in double precision, which is the fastest way on a CPU.
  Widen,
  /// The parts are scaled first, as those of doubles always are.
  Scale,
};

Parts multiply(Parts z, Parts w);
Parts divide(Parts z, Parts w, Range range);
Parts power(Parts z, Parts w);
Value modulus(Parts z, Range range);
/// `z / |z|`, which is in range even where `|z|` is not.
Parts direction(Parts z, Range range);

/// The elementary function `primitive`, from `Sqrt` to `Atanh`.
Parts elementary(Primitive primitive, Parts z);

}  // namespace conformance::compiler::formulas
