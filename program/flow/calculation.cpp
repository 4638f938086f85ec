#include "program/flow/calculation.h"

#include <cmath>

#include "program/error.h"
#include "program/flow/errors.h"

namespace conformance {
namespace {

using enum Calculation;
using Number = std::complex<double>;
/// Holds any sum or product of two of a program's integers.
using Wide = __int128;

Scalar narrow(Wide value) {
  if (value < INT64_MIN || value > INT64_MAX) throw FormatLimit("an integer outgrows 64 bits");
  return static_cast<std::int64_t>(value);
}

void require_real(const Scalar& number) {
  if (number.category() == Category::Complex) {
    throw PythonError("TypeError", "the operation is not supported for a complex number");
  }
}

Scalar power(double base, double exponent) {
  if (base == 0 && exponent < 0) throw PythonError("ZeroDivisionError", "zero to a negative power");
  const double result = std::pow(base, exponent);
  if (!std::isfinite(result)) throw FormatLimit("a power is complex or is not finite");
  return result;
}

Scalar on_integers(Calculation calculation, Wide left, Wide right) {
  // The remainder has the divisor's sign.
  const auto remainder = [&] { return ((left % right) + right) % right; };
  switch (calculation) {
    case Add: return narrow(left + right);
    case Sub: return narrow(left - right);
    case Mul: return narrow(left * right);
    case TrueDiv: return static_cast<double>(left) / static_cast<double>(right);
    case FloorDiv: return narrow((left - remainder()) / right);
    case Mod: return narrow(remainder());
    default: break;
  }
  if (right < 0) return power(static_cast<double>(left), static_cast<double>(right));
  // Beyond this only 0, 1 and -1 have powers that fit, and those repeat.
  constexpr Wide max_exponent = 64;
  Wide result = 1;
  for (Wide count = std::min(right, max_exponent + (right % 2)); count > 0; --count) {
    result = narrow(result * left).to_int();
  }
  return narrow(result);
}

Scalar on_floats(Calculation calculation, double left, double right) {
  switch (calculation) {
    case Add: return left + right;
    case Sub: return left - right;
    case Mul: return left * right;
    case TrueDiv: return left / right;
    case Pow: return power(left, right);
    default: break;
  }
  const double truncated = std::fmod(left, right);
  const bool wraps = truncated != 0 && (truncated < 0) != (right < 0);
  if (calculation == Mod) {
    return truncated == 0 ? std::copysign(0.0, right) : wraps ? truncated + right : truncated;
  }
  const double quotient = std::round((left - truncated) / right) - (wraps ? 1 : 0);
  return quotient == 0 ? std::copysign(0.0, left / right) : quotient;
}

/// Smith's method, which is Python's.
Number quotient(Number left, Number right) {
  const double a = left.real();
  const double b = left.imag();
  const double c = right.real();
  const double d = right.imag();
  if (std::abs(c) >= std::abs(d)) {
    const double ratio = d / c;
    return Number(a + (b * ratio), b - (a * ratio)) / (c + (d * ratio));
  }
  const double ratio = c / d;
  return Number((a * ratio) + b, (b * ratio) - a) / ((c * ratio) + d);
}

Scalar on_complex(Calculation calculation, Number left, Number right) {
  switch (calculation) {
    case Add: return left + right;
    case Sub: return left - right;
    case Mul:
      return Number((left.real() * right.real()) - (left.imag() * right.imag()),
                    (left.real() * right.imag()) + (left.imag() * right.real()));
    case TrueDiv: return quotient(left, right);
    default: throw FormatLimit("a power is complex");
  }
}

Scalar arithmetic(Calculation calculation, const Scalar& left, const Scalar& right) {
  if (calculation == FloorDiv || calculation == Mod) {
    require_real(left);
    require_real(right);
  }
  if (TrueDiv <= calculation && calculation <= Mod && !right.to_bool()) {
    throw PythonError("ZeroDivisionError", "division by zero");
  }
  switch (std::max(left.category(), right.category())) {
    case Category::Bool:
    case Category::Integer: return on_integers(calculation, left.to_int(), right.to_int());
    case Category::Floating: return on_floats(calculation, left.to_double(), right.to_double());
    case Category::Complex: break;
  }
  return on_complex(calculation, left.to_complex(), right.to_complex());
}

/// Python compares an integer with a float exactly.
long double exact_real(const Scalar& number) {
  return number.category() == Category::Integer ? static_cast<long double>(number.to_int())
                                                : number.to_double();
}

std::partial_ordering order(const Scalar& left, const Scalar& right) {
  require_real(left);
  require_real(right);
  return exact_real(left) <=> exact_real(right);
}

bool equal(const Scalar& left, const Scalar& right) {
  return exact_real(left) == exact_real(right) &&
         left.to_complex().imag() == right.to_complex().imag();
}

Scalar truncate(const Scalar& number) {
  require_real(number);
  if (number.category() != Category::Floating) return number.to_int();
  const double value = number.to_double();
  if (std::isnan(value)) throw PythonError("ValueError", "cannot convert float NaN to integer");
  if (std::isinf(value)) throw PythonError("OverflowError", "cannot convert infinity to integer");
  return narrow(static_cast<Wide>(std::clamp(value, -0x1p64, 0x1p64)));
}

}  // namespace

std::string_view symbol_of(Calculation calculation) {
  constexpr std::string_view symbols[] = {"+",  "-", "*",  "/",  "//", "%",   "**", "<",
                                          "<=", ">", ">=", "==", "!=", "and", "or"};
  if (calculation <= Or) return symbols[static_cast<std::size_t>(calculation)];
  return calculation == Neg ? "-" : calculation == Not ? "not" : "";
}

Calculation calculation_of(const Statement& statement) {
  const std::string_view op = statement.op;
  return parse_enum<Calculation>(op.substr(op.find('.') + 1)).value();
}

Statement make_statement(Calculation calculation, std::vector<Argument> operands) {
  return {.op = std::string("py.").append(name_of(calculation)), .arguments = std::move(operands)};
}

Scalar calculate(Calculation calculation, std::span<const Scalar> operands) {
  const Scalar& left = operands.front();
  const Scalar& right = operands.back();
  // Arithmetic takes a bool for an integer.
  const Category kind = std::max(left.category(), Category::Integer);
  const bool is_exact = kind == Category::Integer;
  switch (calculation) {
    case Add:
    case Sub:
    case Mul:
    case TrueDiv:
    case FloorDiv:
    case Mod:
    case Pow: return arithmetic(calculation, left, right);
    case Lt: return std::is_lt(order(left, right));
    case Le: return std::is_lteq(order(left, right));
    case Gt: return std::is_gt(order(left, right));
    case Ge: return std::is_gteq(order(left, right));
    case Eq: return equal(left, right);
    case Ne: return !equal(left, right);
    case And: return left.to_bool() ? right : left;
    case Or: return left.to_bool() ? left : right;
    case Min: return std::is_lt(order(right, left)) ? right : left;
    case Max: return std::is_gt(order(right, left)) ? right : left;
    case Complex:
      if (kind == Category::Complex || right.category() == Category::Complex) {
        throw FormatLimit("the parts of a complex number must be real");
      }
      return Number(left.to_double(), right.to_double());
    case Neg: return is_exact ? narrow(-Wide{left.to_int()}) : Scalar(-left.to_complex()).to(kind);
    case Not: return !left.to_bool();
    case Abs:
      if (!is_exact) return std::abs(left.to_complex());
      return narrow(std::max(Wide{left.to_int()}, -Wide{left.to_int()}));
    case Bool: return left.to_bool();
    case Int: return truncate(left);
    case Float: require_real(left); return left.to_double();
    case Real: return left.to(std::min(kind, Category::Floating));
    case Imag: return is_exact ? Scalar(0) : Scalar(left.to_complex().imag());
    case Conjugate:
      return kind == Category::Complex ? Scalar(std::conj(left.to_complex())) : left.to(kind);
  }
  throw InternalError("not a calculation");
}

}  // namespace conformance
