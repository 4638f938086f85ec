#pragma once

#include <functional>
#include <string>
#include <vector>

#include "program/scalar.h"
#include "program/tensor.h"

namespace conformance::compiler::stablehlo {

struct Value {
  std::string name;
  DType dtype = DType::Float32;
  Shape sizes;

  /// As in `tensor<2x3xf32>`.
  std::string type() const;
  /// The same sizes with another dtype, as a result's type.
  Value as(DType other) const { return {"", other, sizes}; }
};

using Values = std::vector<Value>;

/// Writes operations in MLIR's generic form.
class Writer {
 public:
  using Region = std::function<Value(const Values& arguments)>;

  /// `op` is in the `stablehlo` dialect unless it names another. `result` gives the type.
  Value emit(const std::string& op, const Values& operands, Value result,
             const std::string& attributes = {});
  /// With the type of the last operand.
  Value emit(const std::string& op, const Values& operands) {
    return emit(op, operands, operands.back());
  }
  /// The region takes two scalars for each result. Returns the last result.
  Value emit(const std::string& op, const Values& operands, const Values& results,
             const std::string& attributes, const Region& region);

  Value constant(const Value& type, const Scalar& number);
  Value iota(const Shape& sizes, std::size_t axis);
  Value compare(const std::string& direction, const Value& left, const Value& right);
  Value reshape(const Value& value, const Shape& sizes) {
    return emit("reshape", {value}, {"", value.dtype, sizes});
  }

  std::string module(const Values& parameters, const Values& results) const;

 private:
  std::string fresh_name();

  std::string body_;
  std::string margin_ = "    ";
  int count_ = 0;
};

/// As in `array<i64: 1, 2>`.
std::string array_of(const Shape& numbers);

}  // namespace conformance::compiler::stablehlo
