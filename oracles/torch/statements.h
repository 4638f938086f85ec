#pragma once

#include <functional>
#include <string>
#include <vector>

#include <ATen/core/ivalue.h>
#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>

#include "program/flow/machine.h"
#include "program/statement.h"

namespace conformance::bridge {

/// What a variable holds: a tensor (`isTensor`) or a Python scalar (`isScalar`).
using Value = c10::IValue;

using Lookup = std::function<Value(const std::string& variable)>;

/// Puts the thread in these modes while it lives. Autocast then caches no cast.
class ModeGuard {
 public:
  explicit ModeGuard(const Modes& modes);
  ModeGuard(const ModeGuard&) = delete;
  ModeGuard& operator=(const ModeGuard&) = delete;
  ~ModeGuard();

 private:
  std::optional<c10::InferenceMode> inference_;
  c10::AutoGradMode grad_;
  bool casts_;
};

/// Runs the statement as eager PyTorch does, autograd included, and returns one value per result;
/// a list or a tuple gives one per element. Throws what libtorch throws (see `describe`), and
/// c10::TypeError when Python would accept no such call.
std::vector<Value> run_statement(const Statement& statement, const Lookup& lookup);

}  // namespace conformance::bridge
