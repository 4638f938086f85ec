#include "generators/samples/samples.h"

#include <mutex>

#include "program/derived_rows.h"
#include "program/files.h"
#include "program/installation.h"
#include "program/json/values.h"

namespace conformance::samples {
namespace {

/// A file whose lines are a key, a tab and JSON. Only the lines that are asked for are parsed.
template <typename Item>
class Table {
 public:
  Table(std::string_view file, Item (*read)(const JsonNode&))
      : text_(read_file(installed_data("recorded") / file)), read_(read) {
    for (std::string_view rest = text_; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      const std::size_t tab = line.find('\t');
      lines_[line.substr(0, tab)].push_back(line.substr(tab + 1));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    }
  }

  const std::vector<Item>& operator[](std::string_view key) {
    static const std::vector<Item> none;
    const auto lines = lines_.find(key);
    if (lines == lines_.end()) return none;
    const std::scoped_lock lock(mutex_);
    const auto [items, is_new] = items_.try_emplace(lines->first);
    if (is_new) {
      for (const std::string_view line : lines->second) {
        items->second.push_back(read_(JsonNode::parse(line)));
      }
    }
    return items->second;
  }

 private:
  std::string text_;
  Item (*read_)(const JsonNode&);
  std::map<std::string_view, std::vector<std::string_view>> lines_;
  std::mutex mutex_;
  std::map<std::string_view, std::vector<Item>> items_;
};

std::int64_t integer_or_zero(const JsonNode& node, std::string_view key) {
  const std::optional<JsonNode> member = node.find(key);
  return member ? member->integer() : 0;
}

std::vector<std::pair<std::string, JsonNode>> members_of(const JsonNode& node,
                                                         std::string_view key) {
  return node.find(key) ? node[key].members() : std::vector<std::pair<std::string, JsonNode>>{};
}

Parameter read_parameter(const JsonNode& node) {
  return {node.text("name"), node["role"].enumerator<Role>(), node.map("choices", read_argument),
          integer_or_zero(node, "length")};
}

Signature read_signature(const JsonNode& node) {
  return {node.text("op"), node.text("module"), node.flag("member"),
          node.map("parameters", read_parameter)};
}

SampleInput read_input(const JsonNode& node) {
  using enum Domain;
  static const std::map<std::string, Domain> domains = {{"", Any},
                                                        {"positive", Positive},
                                                        {"unit", Unit},
                                                        {"probability", Probability},
                                                        {"above_one", AboveOne},
                                                        {"invertible", Invertible},
                                                        {"positive_definite", PositiveDefinite}};
  const std::string dtype = node.find("dtype") ? node.text("dtype") : "own";
  const std::optional<DType> fixed = parse_enum<DType>(dtype);
  return {.sizes = node.map("sizes", read_argument),
          .dtype = fixed ? Argument{*fixed} : variable(dtype),
          .domain = domains.at(node.text("domain")),
          .below = integer_or_zero(node, "below"),
          .distinct = node.flag("distinct"),
          .values = node.map("values",
                             [](const JsonNode& item) { return read_scalar(item).to_double(); }),
          .written = node.flag("written"),
          .constant = node.flag("constant")};
}

SampleCall read_call(const JsonNode& node) {
  static Table<Signature> signatures("signatures.tsv", read_signature);
  const Signature& signature = signatures[node.text("call")].at(0);
  Statement statement{.results = node.map("results", &JsonNode::string),
                      .op = signature.op,
                      .arguments = node.map("args", read_argument)};
  for (const auto& [name, value] : members_of(node, "kwargs")) {
    statement.keywords.push_back({name, read_argument(value)});
  }
  return {&signature, std::move(statement)};
}

Sample read_sample(const JsonNode& node) {
  Sample sample{.dtypes = lettered_dtypes(node.text("dtypes")),
                .rigid = node.flag("rigid"),
                .real_gradient = node.flag("real_gradient"),
                .inputs = node.map("inputs", read_input),
                .body = node.map("body", read_call)};
  for (const auto& [letter, size] : members_of(node, "sizes"))
    sample.sizes[letter] = size.integer();
  return sample;
}

}  // namespace

const std::vector<Sample>& samples_of(const Operator& op) {
  static Table<Sample> table("samples.tsv", read_sample);
  return table[op.name];
}

}  // namespace conformance::samples
