#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "program/statement.h"

namespace conformance {

/// What `with` blocks change.
struct Modes {
  bool grad = true;
  bool inference = false;
  /// The narrow dtype, where autocast is on.
  std::optional<DType> autocast;

  /// Whether autograd sees the operators that run.
  bool records() const { return grad && !inference; }
};

struct TensorKind {
  DType dtype = DType::Float32;
  std::int64_t rank = 0;
};

/// Holds a call's tensors and numbers, for a `Walker`. What it is given is straight-line code: each
/// variable is a tensor or a number, and is assigned once.
class Machine {
 public:
  virtual ~Machine() = default;

  /// Runs a PyTorch operator, and defines its results.
  virtual void operate(const Statement& statement, const Modes& modes) = 0;
  /// Likewise a calculation on numbers, which may throw what `calculate` does.
  virtual void compute(const Statement& statement) = 0;
  /// Defines `result` as a tensor's size along an axis that it has, or with none as its count.
  virtual void measure(const std::string& result, const std::string& tensor,
                       std::optional<std::int64_t> axis) = 0;

  /// Nothing if the variable is a number.
  virtual std::optional<TensorKind> kind_of(const std::string& variable) = 0;
  virtual Scalar number(const std::string& variable) = 0;
  /// Whether a number, or a tensor of one element, is not zero. `asker` is the program's statement.
  virtual bool truth(const std::string& variable, const Statement& asker) = 0;

  virtual void break_graph(const Statement& /*asker*/) {}

  /// Called when one of the program's names is first defined, and then when it is bound anew. The
  /// value is a variable or a number.
  virtual void on_definition(const std::string& /*name*/, const Argument& /*value*/) {}
  virtual void on_rebinding(const std::string& /*name*/, const Argument& /*value*/) {}
};

}  // namespace conformance
