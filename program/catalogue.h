#pragma once

#include <span>
#include <string_view>

namespace conformance {

/// One PyTorch operator, and the ways in which Python writes it.
struct Operator {
  /// As in programs. With dots turned to underscores it is the ATen name.
  std::string_view name;
  /// The module that has the last part of `name` as a function, or empty.
  std::string_view module = "torch";
  /// Whether Tensor has a member of this name, and whether it is a property instead of a method.
  bool member = true;
  bool property = false;
  /// The Python operator, or empty. Subscripts are "[]".
  std::string_view symbol;
};

std::span<const Operator> catalogue();

/// The row for a statement's `op`, which may be an in-place form; null for anything else.
const Operator* find_operator(std::string_view op);

}  // namespace conformance
