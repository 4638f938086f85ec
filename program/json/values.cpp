#include "program/json/values.h"

#include <cmath>
#include <limits>

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "program/overloaded.h"

namespace conformance {
namespace {

Json tagged(const char* tag, Json value) { return Json::object({{tag, std::move(value)}}); }

Json complex_to_json(std::complex<double> value) {
  return Json::array({float_to_json(value.real()), float_to_json(value.imag())});
}

std::complex<double> read_complex(const JsonNode& node) {
  const std::vector<double> parts = node.map(read_float);
  if (parts.size() != 2) node.fail("expected a real and an imaginary part");
  return {parts[0], parts[1]};
}

/// The shortest decimal that rounds to `value` in `dtype`: 0.1 instead of 0.10000000149011612.
double shortest(DType dtype, double value) {
  if (real_dtype(dtype) == DType::Float64 || !std::isfinite(value)) return value;
  const double shorter = std::stod(fmt::format("{}", static_cast<float>(value)));
  return round_to(real_dtype(dtype), shorter) == Scalar(value) ? shorter : value;
}

Json element_to_json(DType dtype, const Scalar& value) {
  if (!is_inexact(dtype)) return to_json(value);
  const std::complex parts(shortest(dtype, value.to_complex().real()),
                           shortest(dtype, value.to_complex().imag()));
  return is_complex(dtype) ? complex_to_json(parts) : float_to_json(parts.real());
}

Scalar read_element(DType dtype, const JsonNode& node) {
  if (dtype == DType::Bool) return node.boolean();
  const Scalar value = is_integer(dtype)    ? Scalar(node.integer())
                       : is_floating(dtype) ? Scalar(read_float(node))
                                            : Scalar(read_complex(node));
  const auto is_finite = [](const Scalar& number) {
    return std::isfinite(number.to_complex().real()) && std::isfinite(number.to_complex().imag());
  };
  const Scalar stored = round_to(dtype, value);
  if (is_integer(dtype) ? stored != value : is_finite(value) && !is_finite(stored)) {
    node.fail(fmt::format("out of range for {}", dtype));
  }
  return value;
}

/// Whether the values alone give these bytes back. A NaN's sign and payload are all they lack.
bool is_readable(const Elements& elements) {
  const auto plain = [](double part) { return std::isnan(part) ? std::nan("") : part; };
  Elements copy(elements.dtype(), elements.size());
  for (std::int64_t index = 0; index < elements.size(); ++index) {
    const Scalar value = elements.get(index);
    const std::complex parts(plain(value.to_complex().real()), plain(value.to_complex().imag()));
    copy.set(index, is_inexact(elements.dtype()) ? parts : value);
  }
  return copy == elements;
}

}  // namespace

Json float_to_json(double value) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  if (value == 0 && std::signbit(value)) return "-0.0";
  return value;
}

double read_float(const JsonNode& node) {
  if (!node.json().is_string()) return node.number();
  const std::string& text = node.string();
  if (text == "nan") return std::nan("");
  if (text == "inf") return std::numeric_limits<double>::infinity();
  if (text == "-inf") return -std::numeric_limits<double>::infinity();
  if (text == "-0.0") return -0.0;
  node.fail(R"(expected a number, "inf", "-inf", "nan" or "-0.0")");
}

Json to_json(const Scalar& scalar) {
  // A float is tagged because many JSON tools rewrite 2.0 as 2, which changes type promotion.
  return std::visit(Overloaded{[](double value) { return tagged("float", float_to_json(value)); },
                               [](std::complex<double> value) {
                                 return tagged("complex", complex_to_json(value));
                               },
                               [](auto value) { return Json(value); }},
                    scalar.value());
}

Scalar read_scalar(const JsonNode& node) {
  if (node.json().is_boolean()) return node.boolean();
  if (node.json().is_number_float()) {
    // The parser makes a float of an integer that it cannot hold.
    if (std::abs(node.number()) < 0x1p63) return node.number();
    node.fail(
        R"(an integer must fit in 64 signed bits, and a float this large needs {"float": ...})");
  }
  if (!node.json().is_object()) return node.integer();
  if (node.json().size() == 1) {
    if (const auto value = node.find("float")) return read_float(*value);
    if (const auto value = node.find("complex")) return read_complex(*value);
  }
  node.fail(R"(expected a literal such as 2, true, {"float": 2.5} or {"complex": [0, 1]})");
}

Json to_json(const Argument& argument) {
  return std::visit(
      Overloaded{[](None) { return Json(); }, [](const Variable& read) { return Json(read.name); },
                 [](const Scalar& scalar) { return to_json(scalar); },
                 [](DType dtype) { return tagged("dtype", name_of(dtype)); },
                 [](MemoryFormat format) { return tagged("memory_format", name_of(format)); },
                 [](const std::string& text) { return tagged("string", text); },
                 [](const Argument::List& list) {
                   Json items = Json::array();
                   for (const Argument& item : list) items.push_back(to_json(item));
                   return items;
                 }},
      argument.value);
}

Argument read_argument(const JsonNode& node) {
  if (node.json().is_null()) return {};
  if (node.json().is_string()) return variable(node.string());
  if (node.json().is_array()) return {node.map(read_argument)};
  if (node.json().is_object() && node.json().size() == 1) {
    if (const auto value = node.find("dtype")) return {value->enumerator<DType>()};
    if (const auto value = node.find("memory_format")) return {value->enumerator<MemoryFormat>()};
    if (const auto value = node.find("string")) return {value->string()};
  }
  return literal(read_scalar(node));
}

void write_elements(Json& object, const Elements& elements, DataStyle style) {
  object["dtype"] = name_of(elements.dtype());
  if (style == DataStyle::Readable && is_readable(elements)) {
    Json& values = object["values"] = Json::array();
    for (std::int64_t index = 0; index < elements.size(); ++index) {
      values.push_back(element_to_json(elements.dtype(), elements.get(index)));
    }
    return;
  }
  const auto* bytes = reinterpret_cast<const unsigned char*>(elements.bytes().data());
  std::string digits(2 * elements.bytes().size(), '0');
  boost::algorithm::hex(bytes, bytes + elements.bytes().size(), digits.begin());
  object["bytes"] = std::move(digits);
}

Elements read_elements(const JsonNode& object) {
  const auto dtype = object["dtype"].enumerator<DType>();
  const auto packed = object.find("bytes");
  if (!packed) {
    return {dtype,
            object["values"].map([&](const JsonNode& item) { return read_element(dtype, item); })};
  }
  if (object.find("values")) object.fail("give 'values' or 'bytes', not both");
  const std::string& digits = packed->string();
  if (digits.size() % (2 * size_of(dtype)) != 0) {
    packed->fail(fmt::format("not a whole number of {} elements", dtype));
  }
  Elements elements(dtype, static_cast<std::int64_t>(digits.size() / (2 * size_of(dtype))));
  try {
    boost::algorithm::unhex(digits, reinterpret_cast<unsigned char*>(elements.bytes().data()));
  } catch (const boost::algorithm::hex_decode_error&) {
    packed->fail("expected hexadecimal digits");
  }
  return elements;
}

Json to_json(const DenseTensor& tensor, DataStyle style) {
  Json object = tagged("sizes", tensor.sizes);
  write_elements(object, tensor.data, style);
  return object;
}

DenseTensor read_dense_tensor(const JsonNode& object) {
  DenseTensor tensor{object["sizes"].map(&JsonNode::integer), read_elements(object)};
  if (element_count(tensor.sizes) != tensor.data.size()) {
    object.fail(fmt::format("the sizes do not match the {} elements given", tensor.data.size()));
  }
  return tensor;
}

}  // namespace conformance
