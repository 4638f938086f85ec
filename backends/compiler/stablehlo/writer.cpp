#include "backends/compiler/stablehlo/writer.h"

#include <cmath>
#include <cstring>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/errors.h"

namespace conformance::compiler::stablehlo {
namespace {

std::string_view element_type(DType dtype) {
  switch (dtype) {
    case DType::Bool: return "i1";
    case DType::UInt8: return "ui8";
    case DType::Int8: return "i8";
    case DType::Int16: return "i16";
    case DType::Int32: return "i32";
    case DType::Int64: return "i64";
    case DType::Float16: return "f16";
    case DType::BFloat16: return "bf16";
    case DType::Float32: return "f32";
    case DType::Float64: return "f64";
    case DType::Complex64: return "complex<f32>";
    case DType::Complex128: return "complex<f64>";
    case DType::Complex32: break;
  }
  throw Unsupported("StableHLO has no complex32");
}

/// MLIR wants a point in a float, and the bits of one that is not finite.
std::string float_literal(DType dtype, double number) {
  if (std::isfinite(number)) return fmt::format("{:#}", number);
  std::uint64_t bits = 0;
  store(dtype, reinterpret_cast<std::byte*>(&bits), number);
  return fmt::format("0x{:X}", bits);
}

std::string literal(DType dtype, const Scalar& number) {
  switch (category_of(dtype)) {
    case Category::Bool: return fmt::format("{}", number.to_bool());
    case Category::Integer: return fmt::format("{}", number.to_int());
    case Category::Floating: return float_literal(dtype, number.to_double());
    case Category::Complex: break;
  }
  return fmt::format("({}, {})", float_literal(real_dtype(dtype), number.to_double()),
                     float_literal(real_dtype(dtype), number.to_complex().imag()));
}

std::string listed(const Values& values, std::string_view pattern) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const Value& value : values) {
    items.push_back(fmt::format(fmt::runtime(pattern), value.name, value.type()));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string names(const Values& values) { return listed(values, "{0}"); }
std::string types(const Values& values) { return listed(values, "{1}"); }

}  // namespace

std::string Value::type() const {
  return fmt::format("tensor<{}{}{}>", fmt::join(sizes, "x"), sizes.empty() ? "" : "x",
                     element_type(dtype));
}

std::string array_of(const Shape& numbers) {
  return fmt::format("array<i64{}{}>", numbers.empty() ? "" : ": ", fmt::join(numbers, ", "));
}

std::string Writer::fresh_name() { return fmt::format("%{}", count_++); }

Value Writer::emit(const std::string& op, const Values& operands, Value result,
                   const std::string& attributes) {
  result.name = fresh_name();
  body_ += fmt::format("{}{} = \"{}{}\"({}){} : ({}) -> {}\n", margin_, result.name,
                       op.find('.') == op.npos ? "stablehlo." : "", op, names(operands),
                       attributes.empty() ? "" : " {" + attributes + "}", types(operands),
                       result.type());
  return result;
}

Value Writer::emit(const std::string& op, const Values& operands, const Values& results,
                   const std::string& attributes, const Region& region) {
  const std::string name = fresh_name();
  Values arguments;
  for (const Value& result : results) {
    for (int side = 0; side < 2; ++side) arguments.push_back({fresh_name(), result.dtype});
  }
  body_ += fmt::format("{0}{1}:{2} = \"stablehlo.{3}\"({4}) ({{\n{0}^bb0({5}):\n", margin_, name,
                       results.size(), op, names(operands), listed(arguments, "{0}: {1}"));
  margin_ += "  ";
  const Value returned = region(arguments);
  body_ += fmt::format("{}stablehlo.return {} : {}\n", margin_, returned.name, returned.type());
  margin_.resize(margin_.size() - 2);
  body_ += fmt::format("{}}}) {{{}}} : ({}) -> ({})\n", margin_, attributes, types(operands),
                       types(results));
  return {fmt::format("{}#{}", name, results.size() - 1), results.back().dtype,
          results.back().sizes};
}

Value Writer::constant(const Value& type, const Scalar& number) {
  const Value result{fresh_name(), type.dtype, type.sizes};
  const std::string text = literal(type.dtype, round_to(type.dtype, number));
  body_ += fmt::format("{}{} = stablehlo.constant dense<{}> : {}\n", margin_, result.name,
                       element_count(type.sizes) == 0 ? "" : text, result.type());
  return result;
}

Value Writer::iota(const Shape& sizes, std::size_t axis) {
  return emit("iota", {}, {"", DType::Int64, sizes},
              fmt::format("iota_dimension = {} : i64", axis));
}

Value Writer::compare(const std::string& direction, const Value& left, const Value& right) {
  return emit("compare", {left, right}, left.as(DType::Bool),
              fmt::format("comparison_direction = #stablehlo<comparison_direction {}>", direction));
}

std::string Writer::module(const Values& parameters, const Values& results) const {
  return fmt::format("module {{\n  func.func @main({}) -> ({}) {{\n{}    return {}{}{}\n  }}\n}}\n",
                     listed(parameters, "{0}: {1}"), types(results), body_, names(results),
                     results.empty() ? "" : " : ", types(results));
}

}  // namespace conformance::compiler::stablehlo
