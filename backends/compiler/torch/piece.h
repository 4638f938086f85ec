#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <variant>
#include <vector>

#include <ATen/core/Tensor.h>

#include "backends/compiler/compiler.h"
#include "backends/compiler/torch/place.h"

namespace conformance::compiler::binding {

using Operand = std::variant<at::Tensor, Scalar>;
using Operands = std::vector<Operand>;
using Tensors = std::vector<at::Tensor>;

/// Runs a piece in eager and differentiates that, with a gradient for each operand. Any of the
/// tensors may be undefined.
using EagerGradients = std::function<Tensors(const Operands& operands, const Tensors& cotangents)>;

/// A run of operators that writes to no operand, and returns new tensors. To autograd it is one
/// operator. Any thread may call it.
class Piece : public std::enable_shared_from_this<Piece> {
 public:
  /// All its tensors are on `device`.
  Piece(Function function, c10::Device device, Options options, EagerGradients eager_gradients);

  /// Throws Unsupported or ProgramError, having changed nothing, if the call is eager's to make.
  Tensors operator()(const Operands& operands);

 private:
  class Backward;

  CallResult run(const std::vector<Datum>& arguments, bool records, const Place& place);
  CompiledFunction& compiled_for(const Place& place);

  Function function_;
  c10::Device device_;
  Options options_;
  EagerGradients eager_gradients_;
  std::mutex mutex_;
  std::map<const cuda::Device*, CompiledFunction> compiled_;
  /// Set once tracing has failed, so that later calls do not wait for it.
  std::optional<Unsupported> refusal_;
};

/// Why the compiler cannot take the function on such arguments, which need no memory; or nothing.
std::optional<std::string> obstacle_to(Function function, std::vector<Datum> arguments);

}  // namespace conformance::compiler::binding
