#pragma once

#include <functional>
#include <string>
#include <vector>

#include <ATen/core/ivalue.h>

#include "program/statement.h"

namespace conformance::bridge {

/// What a variable holds: a tensor (`isTensor`) or a Python scalar (`isScalar`).
using Value = c10::IValue;

using Lookup = std::function<Value(const std::string& variable)>;

/// Runs the statement as eager PyTorch does, autograd included, and returns one value per result;
/// a list or a tuple gives one per element. Throws what libtorch throws (see `describe`), and
/// c10::TypeError when Python would accept no such call.
std::vector<Value> run_statement(const Statement& statement, const Lookup& lookup);

}  // namespace conformance::bridge
