#pragma once

#include <array>
#include <span>
#include <string_view>

#include "program/scalar.h"
#include "program/statement.h"

namespace conformance {

/// Python's arithmetic on plain numbers.
enum class Calculation {
  Add,
  Sub,
  Mul,
  TrueDiv,
  FloorDiv,
  Mod,
  Pow,
  Lt,
  Le,
  Gt,
  Ge,
  Eq,
  Ne,
  And,
  Or,
  Min,
  Max,
  Complex,

  Neg,
  Not,
  Abs,
  Bool,
  Int,
  Float,
  Real,
  Imag,
  Conjugate,
};

constexpr auto enum_names(Calculation /*tag*/) {
  return std::array{"add",  "sub", "mul",   "truediv", "floordiv", "mod",      "pow",
                    "lt",   "le",  "gt",    "ge",      "eq",       "ne",       "and",
                    "or",   "min", "max",   "complex", "neg",      "not",      "abs",
                    "bool", "int", "float", "real",    "imag",     "conjugate"};
}

constexpr bool is_unary(Calculation calculation) { return calculation >= Calculation::Neg; }

/// Its Python operator, or empty if it is a built-in function or a member of that name.
std::string_view symbol_of(Calculation calculation);

/// Between a calculation and a statement of it, with no result named yet.
Calculation calculation_of(const Statement& statement);
Statement make_statement(Calculation calculation, std::vector<Argument> operands);

/// Throws PythonError as Python does, and FormatLimit for an integer beyond 64 bits and for a power
/// that is complex or is not finite.
Scalar calculate(Calculation calculation, std::span<const Scalar> operands);

}  // namespace conformance
