#include "program/json/node.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "program/error.h"

namespace conformance {
namespace {

/// Paths are needed only for errors, so one is found by search instead of being carried along.
std::optional<std::string> path_to(const Json& from, const Json* target) {
  if (&from == target) return "";
  if (!from.is_structured()) return std::nullopt;
  for (const auto& item : from.items()) {
    if (const auto rest = path_to(item.value(), target)) {
      return (from.is_array() ? "[" + item.key() + "]" : "." + item.key()) + *rest;
    }
  }
  return std::nullopt;
}

/// Refuses what the parser would accept to our cost: unbounded nesting, and a repeated key, of
/// which it would silently keep one.
class StructureGuard {
 public:
  bool operator()(int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > max_json_nesting) {
      throw UserError(fmt::format("nested deeper than the limit of {}", max_json_nesting));
    }
    if (event == Json::parse_event_t::object_start) keys_.emplace_back();
    if (event == Json::parse_event_t::object_end) keys_.pop_back();
    if (event == Json::parse_event_t::key) {
      const auto& key = parsed.get_ref<const std::string&>();
      if (std::ranges::count(keys_.back(), key) > 0) {
        throw UserError(fmt::format("the key '{}' appears twice in one object", key));
      }
      keys_.back().push_back(key);
    }
    return true;
  }

 private:
  std::vector<std::vector<std::string>> keys_;
};

}  // namespace

JsonNode JsonNode::parse(std::string_view text) {
  try {
    const auto root = std::make_shared<const Json>(Json::parse(text, StructureGuard{}));
    return {root, *root};
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw UserError(fmt::format("not valid JSON: {}", message.substr(message.find(']') + 2)));
  }
}

JsonNode JsonNode::operator[](std::string_view key) const {
  if (auto member = find(key)) return *std::move(member);
  fail(fmt::format("the key '{}' is missing", key));
}

std::optional<JsonNode> JsonNode::find(std::string_view key) const {
  expect(node_->is_object(), "an object");
  const auto member = node_->find(key);
  if (member == node_->end() || member->is_null()) return std::nullopt;
  return JsonNode(root_, *member);
}

void JsonNode::allow_keys(std::initializer_list<std::string_view> keys) const {
  expect(node_->is_object(), "an object");
  for (auto member = node_->begin(); member != node_->end(); ++member) {
    if (std::ranges::count(keys, member.key()) == 0) {
      fail(fmt::format("unknown key '{}'; the keys here are {}", member.key(),
                       fmt::join(keys, ", ")));
    }
  }
}

void JsonNode::expect_format(std::string_view format, int version) const {
  if (text("format") != format) fail(fmt::format(R"(expected "format": "{}")", format));
  const JsonNode given = (*this)["version"];
  if (given.integer() < 1) given.fail("versions begin at 1");
  if (given.integer() > version) {
    given.fail(fmt::format("this release reads up to version {}; version {} needs a newer release",
                           version, given.integer()));
  }
}

std::vector<JsonNode> JsonNode::items() const {
  expect(node_->is_array(), "a list");
  std::vector<JsonNode> items;
  items.reserve(node_->size());
  for (const Json& item : *node_) items.push_back({root_, item});
  return items;
}

std::vector<std::pair<std::string, JsonNode>> JsonNode::members() const {
  expect(node_->is_object(), "an object");
  std::vector<std::pair<std::string, JsonNode>> members;
  for (auto member = node_->begin(); member != node_->end(); ++member) {
    members.emplace_back(member.key(), JsonNode(root_, *member));
  }
  return members;
}

bool JsonNode::boolean() const {
  expect(node_->is_boolean(), "true or false");
  return node_->get<bool>();
}

std::int64_t JsonNode::integer() const {
  // Some tools write every number with a point. Below 2^53 they have lost nothing.
  if (node_->is_number_float() && std::trunc(number()) == number() && std::abs(number()) < 0x1p53) {
    return static_cast<std::int64_t>(number());
  }
  expect(node_->is_number_integer(), "an integer");
  expect(!node_->is_number_unsigned() ||
             node_->get<std::uint64_t>() <= std::numeric_limits<std::int64_t>::max(),
         "an integer that fits in 64 signed bits");
  return node_->get<std::int64_t>();
}

double JsonNode::number() const {
  expect(node_->is_number(), "a number");
  return node_->get<double>();
}

const std::string& JsonNode::string() const {
  expect(node_->is_string(), "a string");
  return node_->get_ref<const std::string&>();
}

std::map<std::string, std::string> JsonNode::string_map() const {
  std::map<std::string, std::string> strings;
  for (const auto& [key, value] : members()) strings[key] = value.string();
  return strings;
}

bool JsonNode::flag(std::string_view key) const {
  const auto member = find(key);
  return member && member->boolean();
}

std::string JsonNode::text(std::string_view key) const {
  const auto member = find(key);
  return member ? member->string() : "";
}

void JsonNode::fail(const std::string& cause) const {
  const std::string path = path_to(*root_, node_).value_or("");
  if (path.empty()) throw UserError(cause);
  throw UserError(path.substr(path.starts_with('.') ? 1 : 0) + ": " + cause);
}

void JsonNode::expect(bool holds, std::string_view what) const {
  if (holds) return;
  const std::string found = node_->is_structured() ? std::string("an ") + node_->type_name()
                                                   : node_->dump(-1, ' ', true).substr(0, 40);
  fail(fmt::format("expected {}, found {}", what, found));
}

}  // namespace conformance
