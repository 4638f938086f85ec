#pragma once

#include <string>
#include <vector>

#include "program/program.h"

namespace conformance::testing {

struct Input {
  std::string name;
  DenseTensor values;
  bool requires_grad = false;
};

/// A 1-D tensor.
DenseTensor vector_of(DType dtype, const std::vector<Scalar>& values);

/// A program that calls `fn`, with `body`, once on `inputs`. The call is named `out`.
Program single_call(const std::vector<Input>& inputs, Block body, std::vector<std::string> returns);

/// Appends a backward of the call `out`, with one cotangent for each output.
void add_backward(Program& program, const std::vector<DenseTensor>& cotangents);

}  // namespace conformance::testing
