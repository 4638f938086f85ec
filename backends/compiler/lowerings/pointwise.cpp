#include "backends/compiler/lowerings/pointwise.h"

#include <fmt/format.h>

#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {

Sizes pointwise_strides(const Sizes& sizes, const Tensors& operands,
                        const std::vector<DType>& dtypes) {
  Guards& guards = operands.front().guards();
  std::vector<Layout> layouts;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    Layout& layout = layouts.emplace_back(operands[index].layout());
    if (layout.has_conj_or_neg() || layout.dtype != dtypes[index]) {
      layout.strides = preserved_strides(guards, layout);
    }
  }
  return elementwise_strides(guards, sizes, layouts);
}

Pointwise::Pointwise(const Tensors& operands, std::optional<DType> dtype)
    : operands_(operands), dtype_(dtype ? *dtype : result_type(operands)) {
  for (const Tensor operand : operands) {
    sizes_ = broadcast_sizes(operand.guards(), sizes_, operand.sizes());
  }
}

Value Pointwise::promote(Tensor operand) const {
  return broadcast(convert(convert(operand.value(), dtype_), arithmetic_dtype(dtype_)), sizes_);
}

Value Pointwise::unrounded(std::size_t index) const {
  const Tensor operand = operands_[index];
  if (!is_floating(dtype_) || product(operand.sizes()) != 1) return promote(operand);
  return broadcast(convert(operand.value(), arithmetic_dtype(dtype_)), sizes_);
}

Value Pointwise::coefficient(Tensor number) const {
  // Eager widens the number for real 16-bit floats only.
  require_fit(number, is_complex(dtype_) ? dtype_ : arithmetic_dtype(dtype_));
  return broadcast(convert(number.value(), arithmetic_dtype(dtype_)), sizes_);
}

Tensor Pointwise::result(Value value) const {
  if (is_half_width(dtype_) && is_inexact(value.dtype())) {
    value = convert(value, is_complex(value.dtype()) ? complex_dtype(dtype_) : real_dtype(dtype_));
  }
  return operands_.front().scope().make(
      value, pointwise_strides(sizes_, operands_, std::vector(operands_.size(), dtype_)));
}

void Pointwise::require_real() const {
  require(!is_complex(dtype_), "it is not defined for {}", dtype_);
}

void Pointwise::require_numeric() const {
  require(dtype_ != DType::Bool, "it is not defined for bool");
}

}  // namespace conformance::compiler::frontend
