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

Parts multiply(Parts z, Parts w);
Parts divide(Parts z, Parts w);
Parts power(Parts z, Parts w);
Value modulus(Parts z);

/// The elementary function `primitive`, from `Sqrt` to `Atanh`.
Parts elementary(Primitive primitive, Parts z);

}  // namespace conformance::compiler::formulas
