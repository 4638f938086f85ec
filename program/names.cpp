#include "program/names.h"

#include <map>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/catalogue.h"
#include "program/error.h"

namespace conformance {

DType dtype_named(std::string_view text) {
  using enum DType;
  static const std::map<std::string_view, DType> aliases = {
      {"short", Int16},       {"int", Int32},      {"long", Int64},      {"half", Float16},
      {"float", Float32},     {"double", Float64}, {"fp16", Float16},    {"bf16", BFloat16},
      {"fp32", Float32},      {"fp64", Float64},   {"chalf", Complex32}, {"cfloat", Complex64},
      {"cdouble", Complex128}};
  constexpr std::string_view module = "torch.";
  std::string name = boost::to_lower_copy(std::string(text));
  if (name.starts_with(module)) {
    name.erase(0, module.size());
  } else if (const auto category = parse_enum<Category>(name); category > Category::Bool) {
    // Python's `float` is not PyTorch's, and either may stand for the whole kind.
    throw UserError(fmt::format("'{}' is not a dtype but a kind of them; give a width, as in {}",
                                text, widest_dtype(*category)));
  }
  if (const auto dtype = parse_enum<DType>(name)) return *dtype;
  if (aliases.contains(name)) return aliases.at(name);
  throw UserError(
      fmt::format("'{}' is not a dtype; there are {}", text, fmt::join(enum_names(DType{}), ", ")));
}

std::string_view without_module(std::string_view name) {
  for (const std::string_view prefix :
       {"torch.", "Tensor.", "nn.", "functional.", "F.", "ops.", "aten.", "aten::"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return name;
}

std::string operator_name(std::string_view text) {
  const std::string_view name = without_module(text);
  // `T` is not `t`, and `Add` is nothing but `add`.
  if (find_operator(name) || name.size() == 1) return std::string(name);
  for (const Operator& row : catalogue()) {
    if (boost::iequals(row.name, name)) return std::string(row.name);
  }
  return std::string(text);
}

std::string plain_boolean(std::string_view text) {
  for (const char* word : {"true", "false"}) {
    if (boost::iequals(text, word)) return word;
  }
  return std::string(text);
}

}  // namespace conformance
