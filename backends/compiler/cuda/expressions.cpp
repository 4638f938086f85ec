#include "backends/compiler/cuda/expressions.h"

#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/ir/identity.h"
#include "program/elements.h"
#include "program/error.h"

namespace conformance::compiler::cuda {
namespace {

using enum Primitive;

/// The operands are `{0}` and `{1}`. The sum of two `uint64`s wraps, as that of two `int`s need
/// not.
std::string_view integer_pattern(Primitive primitive, DType dtype) {
  switch (primitive) {
    case Neg: return "0 - (uint64){0}";
    case Abs: return "{0} < 0 ? 0 - (uint64){0} : {0}";
    case Not: return dtype == DType::Bool ? "!{0}" : "~{0}";
    case Add: return "(uint64){0} + {1}";
    case Sub: return "(uint64){0} - {1}";
    case Mul: return "(uint64){0} * {1}";
    case Div: return "quotient({0}, {1})";
    case Rem: return "left_over({0}, {1})";
    case And: return "{0} & {1}";
    case Or: return "{0} | {1}";
    case Xor: return "{0} ^ {1}";
    default: throw InternalError(fmt::format("{} of {}", primitive, dtype));
  }
}

std::string apply_to_floats(Primitive primitive, DType dtype,
                            const std::vector<std::string>& operands) {
  std::string_view function = name_of(primitive);
  switch (primitive) {
    case Neg: return "-" + operands[0];
    case Add: return fmt::format("{}", fmt::join(operands, " + "));
    case Sub: return fmt::format("{}", fmt::join(operands, " - "));
    case Mul: return fmt::format("{}", fmt::join(operands, " * "));
    case Div: return fmt::format("{}", fmt::join(operands, " / "));
    case Abs: function = "fabs"; break;
    case Round: function = "rint"; break;
    case Rem: function = "fmod"; break;
    default: break;
  }
  return fmt::format("{}{}({})", function, dtype == DType::Float32 ? "f" : "",
                     fmt::join(operands, ", "));
}

}  // namespace

std::string type_name(DType dtype) {
  switch (dtype) {
    case DType::Bool:
    case DType::UInt8: return "unsigned char";
    case DType::Int8: return "signed char";
    case DType::Int16: return "short";
    case DType::Int32: return "int";
    case DType::Int64: return "int64";
    case DType::Float16:
    case DType::BFloat16: return "half_bits";
    case DType::Float32: return "float";
    case DType::Float64: return "double";
    default: return fmt::format("Complex<{}>", type_name(real_dtype(dtype)));
  }
}

std::string literal(DType dtype, const Scalar& value) {
  std::uint64_t bits = 0;
  store(dtype, reinterpret_cast<std::byte*>(&bits), value);
  if (is_half_width(dtype)) return fmt::format("{:#x}", bits);
  if (!is_floating(dtype)) {
    const bool is_least = value.to_int() == std::numeric_limits<std::int64_t>::min();
    return is_least ? "(int64)(1ULL << 63)" : fmt::format("{}", value.to_int());
  }
  const double number = value.to_double();
  if (dtype == DType::Float32) {
    return std::isfinite(number) ? fmt::format("{:#}f", static_cast<float>(number))
                                 : fmt::format("__uint_as_float({:#x}U)", bits);
  }
  return std::isfinite(number) ? fmt::format("{:#}", number)
                               : fmt::format("__longlong_as_double({:#x}ULL)", bits);
}

std::string expression(const Size& size) {
  return size.is_constant() ? fmt::format("{}", size.constant()) : fmt::format("({})", size);
}

std::string convert(const std::string& value, DType from, DType to) {
  if (from == to) return value;
  if (is_half_width(from))
    return convert(fmt::format("from_{}({})", from, value), DType::Float32, to);
  if (is_half_width(to)) return fmt::format("to_{}({})", to, convert(value, from, DType::Float32));
  if (to == DType::Bool) return value + " != 0";
  // A GPU saturates at the bounds of the type converted to, where PyTorch wraps from int64.
  return fmt::format("({}){}{}", type_name(to),
                     is_floating(from) && is_integer(to) ? "(int64)" : "", value);
}

std::string apply(Primitive primitive, DType dtype, const std::vector<std::string>& operands) {
  const std::string& x = operands.front();
  const std::string& y = operands.back();
  switch (primitive) {
    case Select: return fmt::format("{} ? {} : {}", x, operands[1], y);
    case Max: return fmt::format("greater({}, {})", x, y);
    case Min: return fmt::format("lesser({}, {})", x, y);
    case Equal: return fmt::format("{} == {}", x, y);
    case Less: return fmt::format("{} < {}", x, y);
    case LessEqual: return fmt::format("{} <= {}", x, y);
    default: break;
  }
  if (is_floating(dtype)) return apply_to_floats(primitive, dtype, operands);
  return fmt::format(fmt::runtime(integer_pattern(primitive, dtype)), x, y);
}

FoldText fold_text(Combiner combiner, DType dtype) {
  const std::string type = type_name(dtype);
  const auto with = [&](const char* join) {
    const Scalar identity = identity_of(combiner, dtype);
    return FoldText{type, join, fmt::format("({}){}", type, literal(dtype, identity))};
  };
  switch (combiner) {
    case Combiner::Sum: return with("Sum");
    case Combiner::Product: return with("Product");
    case Combiner::Max: return with("Max");
    case Combiner::Min: return with("Min");
    case Combiner::ComplexProduct: break;
  }
  return {fmt::format("Complex<{}>", type), "Product", fmt::format("Complex<{}>{{1, 0}}", type)};
}

}  // namespace conformance::compiler::cuda
