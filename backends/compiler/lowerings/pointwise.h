#pragma once

#include "backends/compiler/frontend/call.h"
#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/lowerings/promotion.h"

namespace conformance::compiler::frontend {

/// The operands of an elementwise operator: promoted, broadcast, and widened from 16-bit floats so
/// that a formula of several steps rounds once.
class Pointwise {
 public:
  /// Promotes to `dtype`, or else to the operands' result type.
  explicit Pointwise(const Tensors& operands, std::optional<DType> dtype = std::nullopt);

  /// Promotes integers to Float32.
  static Pointwise to_inexact(const Tensors& operands) {
    return Pointwise(operands, inexact(result_type(operands)));
  }

  /// As `to_inexact`, for an operator that raises on complex operands.
  static Pointwise to_floating(const Tensors& operands) {
    Pointwise in = to_inexact(operands);
    in.require_real();
    return in;
  }

  /// Leaves any but floating operands to eager.
  static Pointwise of_floats(const Tensors& operands) {
    const DType dtype = result_type(operands);
    lower_only_if(is_floating(dtype), "its dtype is not floating");
    return Pointwise(operands, dtype);
  }

  DType dtype() const { return dtype_; }
  const Sizes& sizes() const { return sizes_; }
  Value operator[](std::size_t index) const { return promote(operands_[index]); }

  /// As `[]`, but a single value is not rounded to a 16-bit float first. Eager multiplies and
  /// divides so.
  Value unrounded(std::size_t index) const;

  /// A Python number, such as `alpha`, that has to fit the dtype.
  Value coefficient(Tensor number) const;

  /// A tensor of `value`, rounded back to the operands' precision and laid out after them.
  Tensor result(Value value) const;

  void require_real() const;
  void require_numeric() const;

 private:
  Value promote(Tensor operand) const;

  Tensors operands_;
  DType dtype_;
  Sizes sizes_;
};

/// `value`, with `derivative` as its derivative by `x`.
inline Value with_derivative(Value value, Value x, Value derivative) {
  return surrogate(value, x * detach(derivative));
}

inline Value logistic(Value x) { return 1 / (exp(-x) + 1); }

/// A real argument, as a constant.
inline double real_of(const Call& call, std::string_view name,
                      std::optional<Scalar> otherwise = {}) {
  const Scalar value = call.scalar(name, otherwise);
  lower_only_if(value.category() != Category::Complex, "a setting is complex");
  return value.to_double();
}

/// The strides of an elementwise result. An operand that is not of its dtype in `dtypes`, or has a
/// conj or neg bit, is copied first.
Sizes pointwise_strides(const Sizes& sizes, const Tensors& operands,
                        const std::vector<DType>& dtypes);

}  // namespace conformance::compiler::frontend
