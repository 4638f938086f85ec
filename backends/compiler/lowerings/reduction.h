#pragma once

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/lowerings/shapes.h"

/// Reductions that several operators are made of. Their axes stay, with size 1.
namespace conformance::compiler::frontend {

inline Value sum_over(Value value, const Axes& axes) { return reduce(Combiner::Sum, value, axes); }

inline Value mean_over(Value value, const Axes& axes) {
  const Value sum = sum_over(value, axes);
  return sum /
         convert(sum.builder().size_of(sum.sizes(), count_over(value.sizes(), axes)), sum.dtype());
}

inline Value spread(Value reduced, Value model) { return broadcast(reduced, model.sizes()); }

/// In the dtype that arithmetic on it is done in.
inline Value widened(Value value) { return convert(value, arithmetic_dtype(value.dtype())); }

/// The operand and the `dim` and `keepdim` of a reduction.
class Reduction {
 public:
  /// An empty list of dimensions means all of them, unless `empty_means_none`.
  explicit Reduction(const Call& call, bool empty_means_none = false)
      : self(call.tensor("self")), keeps_axes_(call.flag("keepdim")) {
    const Shape given = call.has("dim") ? call.integers("dim") : Shape();
    const bool all = !call.has("dim") || (given.empty() && !empty_means_none);
    axes = all ? all_axes(self.rank()) : wrap_axes(given, self.rank());
  }

  Size count() const { return count_over(self.sizes(), axes); }
  Value spread(Value reduced) const { return broadcast(reduced, self.sizes()); }

  /// For an operator that has no identity.
  void require_elements() const { require(count() != 0, "it cannot reduce a dimension of size 0"); }

  Tensor result(Value reduced, DType dtype) const {
    const Sizes sizes = keeps_axes_ ? reduced.sizes() : without_axes(self.sizes(), axes);
    return self.scope().make(reshape(convert(reduced, dtype), sizes));
  }

  Tensor self;
  Axes axes;

 private:
  bool keeps_axes_;
};

}  // namespace conformance::compiler::frontend
