#include "program/json/layout.h"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace conformance {
namespace {

constexpr std::size_t line_width = 100;

std::string label(const Json& parent, const Json::const_iterator& item) {
  return parent.is_object() ? json_line(item.key()) + ": " : "";
}

std::string on_one_line(const Json& json) {
  if (!json.is_structured()) return json_line(json);
  std::string text;
  for (auto item = json.begin(); item != json.end(); ++item) {
    text += (text.empty() ? "" : ", ") + label(json, item) + on_one_line(*item);
  }
  return json.is_object() ? "{" + text + "}" : "[" + text + "]";
}

void lay_out(const Json& json, std::size_t indent, std::string& text) {
  const auto fits = [&](const std::string& more) {
    return text.size() - (text.rfind('\n') + 1) + more.size() + 1 < line_width;
  };
  if (const std::string line = on_one_line(json); !json.is_structured() || fits(line)) {
    text += line;
    return;
  }
  const bool flows = json.is_array() && std::ranges::none_of(json, &Json::is_object);
  text += json.is_object() ? '{' : '[';
  for (auto item = json.begin(); item != json.end(); ++item) {
    const bool first = item == json.begin();
    if (!first) text += ',';
    text += flows && !first && fits(on_one_line(*item)) ? " " : "\n" + std::string(indent + 2, ' ');
    text += label(json, item);
    lay_out(*item, indent + 2, text);
  }
  text += "\n" + std::string(indent, ' ') + (json.is_object() ? '}' : ']');
}

}  // namespace

std::string json_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_document(const Json& json) {
  std::string text;
  lay_out(json, 0, text);
  return text + '\n';
}

}  // namespace conformance
