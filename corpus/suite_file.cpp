#include "corpus/suite_file.h"

#include <map>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "program/error.h"
#include "program/names.h"

namespace conformance {
namespace {

using Values = std::map<std::string, std::string>;

constexpr std::size_t max_matrix_size = 100'000;
constexpr int max_substitutions = 10'000;

[[noreturn]] void fail(const toml::node& node, std::string_view cause) {
  throw UserError(fmt::format("line {}: {}", node.source().begin.line, cause));
}

/// A string sets the variable `key`, and a table sets several at once.
void bind(Values& values, std::string_view key, const toml::node& choice) {
  if (const auto* table = choice.as_table()) {
    for (const auto& [name, value] : *table) bind(values, name.str(), value);
  } else if (const auto* text = choice.as_string()) {
    values[std::string(key)] = text->get();
  } else {
    fail(choice, fmt::format("'{}' must be a string, or a list of strings or of tables", key));
  }
}

/// Each of `rows` with each of the choices that `node` lists.
std::vector<Values> multiply(const std::vector<Values>& rows, std::string_view key,
                             const toml::node& node) {
  const auto* choices = node.as_array();
  if (choices && (choices->empty() || rows.size() * choices->size() > max_matrix_size)) {
    fail(node, fmt::format("a matrix must have from 1 to {} cases", max_matrix_size));
  }
  std::vector<Values> product;
  for (const Values& row : rows) {
    if (!choices) {
      bind(product.emplace_back(row), key, node);
      continue;
    }
    for (const toml::node& choice : *choices) bind(product.emplace_back(row), key, choice);
  }
  return product;
}

std::string substitute(std::string text, const Values& values, const toml::node& place) {
  for (int count = 0; count < max_substitutions; ++count) {
    const std::size_t open = text.find('{');
    if (open == std::string::npos) return text;
    const std::string name = text.substr(open + 1, text.find_first_of("}\n", open) - open - 1);
    const auto found = values.find(name);
    if (found == values.end()) fail(place, fmt::format("the case has no variable '{}'", name));
    text.replace(open, name.size() + 2, found->second);
  }
  fail(place, "a variable is defined in terms of itself");
}

DType dtype_at(const toml::node& place, const std::string& name) {
  try {
    return dtype_named(name);
  } catch (const UserError& error) {
    fail(place, error.what());
  }
}

std::vector<CaseText> expand(const toml::table& entry, const toml::table& defaults) {
  // The inherited variables vary fastest, so that an operator's dtypes stay together.
  std::vector<Values> rows(1);
  for (const auto& [key, node] : entry) rows = multiply(rows, key.str(), node);
  const Values own = rows.front();
  for (const auto& [key, node] : defaults) {
    if (!own.contains(std::string(key.str()))) rows = multiply(rows, key.str(), node);
  }
  std::vector<CaseText> cases;
  for (Values& row : rows) {
    for (const char* required : {"op", "dtype", row.contains("script") ? "script" : "code"}) {
      if (!row.contains(required)) fail(entry, fmt::format("the case lacks '{}'", required));
    }
    const DType dtype = dtype_at(entry, row["dtype"]);
    row["dtype"] = name_of(dtype);
    row.emplace("name", "{op}/{dtype}");
    row.emplace("real", name_of(real_dtype(dtype)));
    row.emplace("complex", name_of(complex_dtype(dtype)));
    row.emplace("without_gradients", name_of(WithoutGradients::Unsupported));
    const auto text = [&](const char* key) { return substitute(row[key], row, entry); };
    const auto without_gradients = parse_enum<WithoutGradients>(text("without_gradients"));
    if (!without_gradients) fail(entry, "'without_gradients' must be unsupported, forward or skip");
    cases.push_back({text("name"), text("op"), dtype, text("code"), text("script"), text("target"),
                     text("imports"), static_cast<int>(entry.source().begin.line),
                     *without_gradients});
  }
  return cases;
}

}  // namespace

std::vector<CaseText> expand_suite_file(std::string_view text) {
  toml::table file;
  try {
    file = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw UserError(fmt::format("line {}: {}", error.source().begin.line, error.description()));
  }
  for (const auto& [key, node] : file) {
    if (key == "defaults" ? !node.is_table() : key != "case" || !node.is_array_of_tables()) {
      fail(node, fmt::format("expected [defaults] or [[case]], not '{}'", key.str()));
    }
  }
  const toml::table none;
  const toml::table& defaults = file.contains("defaults") ? *file["defaults"].as_table() : none;
  std::vector<CaseText> cases;
  if (const auto* entries = file["case"].as_array()) {
    for (const toml::node& entry : *entries) {
      for (CaseText& made : expand(*entry.as_table(), defaults)) cases.push_back(std::move(made));
    }
  }
  return cases;
}

}  // namespace conformance
