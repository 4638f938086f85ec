#pragma once

#include "backends/compiler/ir/arithmetic.h"

/// Reductions that several operators are made of. Their axes stay, with size 1.
namespace conformance::compiler::frontend {

inline Size count_over(const Sizes& sizes, const Axes& axes) {
  Size count = 1;
  for (const int axis : axes) count = count * sizes[axis];
  return count;
}

inline Value sum_over(Value value, const Axes& axes) { return reduce(Combiner::Sum, value, axes); }

inline Value mean_over(Value value, const Axes& axes) {
  const Value sum = sum_over(value, axes);
  return sum /
         convert(sum.builder().size_of(sum.sizes(), count_over(value.sizes(), axes)), sum.dtype());
}

/// In the dtype that arithmetic on it is done in.
inline Value widened(Value value) { return convert(value, arithmetic_dtype(value.dtype())); }

}  // namespace conformance::compiler::frontend
