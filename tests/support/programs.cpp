#include "tests/support/programs.h"

namespace conformance::testing {

DenseTensor vector_of(DType dtype, const std::vector<Scalar>& values) {
  return {{std::ssize(values)}, Elements(dtype, values)};
}

Program single_call(const std::vector<Input>& inputs, Block body,
                    std::vector<std::string> returns) {
  Program program;
  Function function{.name = "fn", .body = std::move(body), .returns = std::move(returns)};
  Call call{.name = "out", .function = "fn"};
  for (const Input& input : inputs) {
    add_tensor(program, input.name, input.values).requires_grad = input.requires_grad;
    function.parameters.push_back(input.name);
    call.arguments.push_back(variable(input.name));
  }
  program.functions.push_back(std::move(function));
  program.steps.push_back({std::move(call)});
  return program;
}

void add_backward(Program& program, const std::vector<DenseTensor>& cotangents) {
  Backward backward{.call = "out"};
  for (const DenseTensor& cotangent : cotangents) {
    const std::string name = "cotangent" + std::to_string(backward.cotangents.size());
    backward.cotangents.emplace_back(add_tensor(program, name, cotangent).name);
  }
  program.steps.push_back({std::move(backward)});
}

}  // namespace conformance::testing
