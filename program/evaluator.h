#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "program/flow/machine.h"
#include "program/tensor.h"

namespace conformance {

/// A copy of a tensor or a Python scalar that an evaluator holds. A scalar is seen as 0-dim.
struct EagerValue {
  /// Tells the evaluator which of its values this is.
  std::size_t handle = 0;
  DenseTensor values;
  Shape strides;
  std::int64_t offset = 0;
  /// Equal for values that view the same storage.
  std::size_t storage = 0;
  bool requires_grad = false;
  bool scalar = false;

  DType dtype() const { return values.dtype(); }
  const Shape& sizes() const { return values.sizes; }
  std::int64_t rank() const { return std::ssize(values.sizes); }
  std::int64_t count() const { return values.data.size(); }
};

/// Variables by name.
using EagerScope = std::map<std::string, EagerValue, std::less<>>;

/// What eager returned, or the message of what it raised.
struct Evaluation {
  std::vector<EagerValue> results;
  std::optional<std::string> error;
};

/// Eager PyTorch, a statement at a time, for code that builds programs and has no tensor library.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// Forgets every value and storage.
  virtual void reset() = 0;

  /// Copies `data` to new memory, and returns a handle by which tensors can view it.
  virtual std::size_t allocate(const Elements& data) = 0;
  virtual EagerValue create(const Tensor& tensor, std::size_t memory) = 0;
  virtual EagerValue create(const Scalar& scalar) = 0;

  /// Brings a copy up to date after a write to its storage.
  virtual void refresh(EagerValue& value) = 0;

  /// Returns every result, however many the statement names.
  virtual Evaluation run(const Statement& statement, const EagerScope& scope,
                         const Modes& modes) = 0;

  /// The gradients that exist of `outputs`, weighted by `cotangents`, with respect to every created
  /// tensor that requires one. Both hold handles.
  virtual Evaluation differentiate(std::span<const std::size_t> outputs,
                                   std::span<const std::size_t> cotangents) = 0;
};

}  // namespace conformance
