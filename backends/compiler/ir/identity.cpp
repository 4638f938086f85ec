#include "backends/compiler/ir/identity.h"

#include <limits>

namespace conformance::compiler {

std::int64_t greatest_integer(DType dtype) {
  if (dtype == DType::UInt8) return 255;
  return std::numeric_limits<std::int64_t>::max() >> (64 - (8 * size_of(dtype)));
}

Scalar identity_of(Combiner combiner, DType dtype) {
  if (combiner == Combiner::Sum) return 0;
  if (combiner != Combiner::Max && combiner != Combiner::Min) return 1;
  const bool least = combiner == Combiner::Max;
  if (is_inexact(dtype)) return std::numeric_limits<double>::infinity() * (least ? -1 : 1);
  if (dtype == DType::Bool) return !least;
  if (!least) return greatest_integer(dtype);
  return dtype == DType::UInt8 ? 0 : -greatest_integer(dtype) - 1;
}

}  // namespace conformance::compiler
