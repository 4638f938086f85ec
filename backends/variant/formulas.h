#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <ATen/core/Tensor.h>
#include <ATen/core/function_schema.h>

namespace conformance::variant {

using Stack = std::vector<c10::IValue>;

/// A kernel's arguments, by the names of its parameters. They are float32 or wider, and those of a
/// pointwise kernel have one dtype.
struct Call {
  const c10::FunctionSchema& schema;
  const Stack& arguments;

  /// None if this overload has no such parameter.
  c10::IValue operator[](std::string_view parameter) const;
  at::Tensor tensor(std::string_view parameter) const { return (*this)[parameter].toTensor(); }
  at::Tensor self() const { return arguments.front().toTensor(); }
  /// A tensor or a number, as a tensor in the dtype of `self`.
  at::Tensor operand(std::string_view parameter) const;
};

/// Computes a kernel's first result as a compiler might. It may leave a call to eager's kernel.
using Formula = std::optional<at::Tensor> (*)(const Call&);

/// Null if the kernel has no other formula.
Formula find_formula(std::string_view kernel);

/// `a * b + c` of real tensors, rounded once.
at::Tensor fused_multiply_add(const at::Tensor& a, const at::Tensor& b, const at::Tensor& c);

}  // namespace conformance::variant
