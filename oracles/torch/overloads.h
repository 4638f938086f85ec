#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ATen/core/ivalue.h>

#include "program/statement.h"

namespace conformance::bridge {

/// An argument whose variables have been looked up. A scalar variable looks like a literal.
struct Actual {
  using List = std::vector<Actual>;

  std::variant<None, at::Tensor, Scalar, DType, MemoryFormat, std::string, List> value;

  template <typename T>
  const T* as() const {
    return std::get_if<T>(&value);
  }
};

struct Actuals {
  std::vector<Actual> positional;
  std::vector<std::pair<std::string_view, Actual>> keywords;
};

/// Calls the overload of `op` that Python would choose, and returns what the dispatcher returns.
std::vector<c10::IValue> call_operator(const std::string& op, const Actuals& actuals);

}  // namespace conformance::bridge
