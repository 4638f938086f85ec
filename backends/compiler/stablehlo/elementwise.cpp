#include "backends/compiler/stablehlo/elementwise.h"

#include <map>
#include <numbers>

namespace conformance::compiler::stablehlo {
namespace {

using enum Primitive;

/// The other operations have the primitive's own name.
std::string operation_of(Primitive primitive) {
  static const std::map<Primitive, std::string> names = {
      {Neg, "negate"},         {Round, "round_nearest_even"},
      {Exp, "exponential"},    {Expm1, "exponential_minus_one"},
      {Log1p, "log_plus_one"}, {Sin, "sine"},
      {Cos, "cosine"},         {Sinh, "chlo.sinh"},
      {Cosh, "chlo.cosh"},     {Asin, "chlo.asin"},
      {Acos, "chlo.acos"},     {Atan, "chlo.atan"},
      {Asinh, "chlo.asinh"},   {Acosh, "chlo.acosh"},
      {Atanh, "chlo.atanh"},   {Erf, "chlo.erf"},
      {Sub, "subtract"},       {Mul, "multiply"},
      {Div, "divide"},         {Rem, "remainder"},
      {Pow, "power"},          {Max, "maximum"},
      {Min, "minimum"}};
  return names.contains(primitive) ? names.at(primitive) : std::string(name_of(primitive));
}

Value part(Writer& writer, const std::string& name, const Value& z) {
  return writer.emit(name, {z}, z.as(real_dtype(z.dtype)));
}

/// Part by part, as a complex product would make NaN of an infinity.
Value scaled(Writer& writer, const Value& x, double factor) {
  if (!is_complex(x.dtype)) return writer.emit("multiply", {x, writer.constant(x, factor)});
  return writer.emit("complex",
                     {scaled(writer, part(writer, "real", x), factor),
                      scaled(writer, part(writer, "imag", x), factor)},
                     x);
}

Value convert(Writer& writer, const Value& x, const Value& result) {
  if (result.dtype == DType::Bool) return writer.compare("NE", x, writer.constant(x, 0));
  const bool drops_part = is_complex(x.dtype) && !is_complex(result.dtype);
  return writer.emit("convert", {drops_part ? part(writer, "real", x) : x}, result);
}

Value copysign(Writer& writer, const Value& x, const Value& y) {
  const Value bits = writer.emit("bitcast_convert", {y},
                                 y.as(y.dtype == DType::Float64 ? DType::Int64 : DType::Int32));
  const Value magnitude = writer.emit("abs", {x});
  return writer.emit("select", {writer.compare("LT", bits, writer.constant(bits, 0)),
                                writer.emit("negate", {magnitude}), magnitude});
}

}  // namespace

Value write_elementwise(Writer& writer, Primitive primitive, const Values& operands,
                        const Value& result) {
  const Value& x = operands.front();
  const Value& y = operands.back();
  switch (primitive) {
    case Detach:
    case Surrogate: return x;
    case Convert: return convert(writer, x, result);
    case Abs: return x.dtype == DType::UInt8 ? x : writer.emit("abs", {x}, result);
    case Trunc:
      return writer.emit("select", {writer.compare("LT", x, writer.constant(x, 0)),
                                    writer.emit("ceil", {x}), writer.emit("floor", {x})});
    case Exp2: return writer.emit("power", {writer.constant(x, 2), x});
    case Log2: return scaled(writer, writer.emit("log", {x}), std::numbers::log2e);
    case Log10: return scaled(writer, writer.emit("log", {x}), std::numbers::log10e);
    case Hypot: {
      const DType dtype = x.dtype == DType::Float64 ? DType::Complex128 : DType::Complex64;
      return writer.emit("abs", {writer.emit("complex", operands, x.as(dtype))}, result);
    }
    case Copysign: return copysign(writer, x, y);
    case Equal: return writer.compare("EQ", x, y);
    case Less: return writer.compare("LT", x, y);
    case LessEqual: return writer.compare("LE", x, y);
    case Fma: return writer.emit("add", {writer.emit("multiply", {x, operands[1]}), y});
    case Conj:
      return writer.emit(
          "complex", {part(writer, "real", x), writer.emit("negate", {part(writer, "imag", x)})},
          result);
    default: return writer.emit(operation_of(primitive), operands, result);
  }
}

}  // namespace conformance::compiler::stablehlo
