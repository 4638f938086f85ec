#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "program/enum_names.h"

namespace conformance {

using Json = nlohmann::ordered_json;

inline constexpr int max_json_nesting = 64;

/// A read-only position in a parsed document, which it keeps alive. Asking for something that is
/// not there throws a UserError that names the position, as in `tensors[2].sizes: ...`.
class JsonNode {
 public:
  static JsonNode parse(std::string_view text);

  JsonNode operator[](std::string_view key) const;
  /// The member called `key`, unless it is absent or null.
  std::optional<JsonNode> find(std::string_view key) const;
  /// Refuses any other key, so that a misspelt one is not silently ignored.
  void allow_keys(std::initializer_list<std::string_view> keys) const;

  /// Refuses a document whose "format" is another, or whose "version" is newer than `version`.
  void expect_format(std::string_view format, int version) const;

  std::vector<JsonNode> items() const;
  std::vector<std::pair<std::string, JsonNode>> members() const;
  bool boolean() const;
  std::int64_t integer() const;
  double number() const;
  const std::string& string() const;
  std::map<std::string, std::string> string_map() const;

  /// The member called `key`; false, or empty, when it is absent.
  bool flag(std::string_view key) const;
  std::string text(std::string_view key) const;

  template <NamedEnum Enum>
  Enum enumerator() const {
    if (const auto value = parse_enum<Enum>(string())) return *value;
    std::string choices;
    for (const char* name : enum_names(Enum{})) choices += std::string(", ") + name;
    fail("'" + string() + "' is not one of" + choices.substr(1));
  }

  /// `read` of each item.
  template <typename Reader>
  auto map(const Reader& read) const {
    std::vector<std::decay_t<std::invoke_result_t<Reader, const JsonNode&>>> values;
    for (const JsonNode& item : items()) values.push_back(std::invoke(read, item));
    return values;
  }

  /// `read` of each item of the member called `key`, which may be absent.
  template <typename Reader>
  auto map(std::string_view key, const Reader& read) const {
    const auto member = find(key);
    return member ? member->map(read) : decltype(map(read)){};
  }

  const Json& json() const { return *node_; }
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  JsonNode(std::shared_ptr<const Json> root, const Json& node)
      : root_(std::move(root)), node_(&node) {}
  void expect(bool holds, std::string_view what) const;

  std::shared_ptr<const Json> root_;
  const Json* node_;
};

}  // namespace conformance
