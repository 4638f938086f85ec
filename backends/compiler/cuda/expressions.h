#pragma once

#include <string>
#include <vector>

#include "backends/compiler/ir/graph.h"

/// The CUDA C++ of types and values, in terms of text/prelude.cu.
namespace conformance::compiler::cuda {

/// Bool is a byte that holds 0 or 1.
std::string type_name(DType dtype);
std::string literal(DType dtype, const Scalar& value);
/// Symbols are `s0`, `s1` and so on.
std::string expression(const Size& size);

std::string convert(const std::string& value, DType from, DType to);
/// `dtype` is that of the last operand.
std::string apply(Primitive primitive, DType dtype, const std::vector<std::string>& operands);

/// What a fold carries, the class that joins two of those, and the total of nothing.
struct FoldText {
  std::string type;
  std::string join;
  std::string identity;
};

FoldText fold_text(Combiner combiner, DType dtype);

}  // namespace conformance::compiler::cuda
