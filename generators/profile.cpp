#include "generators/profile.h"

#include <filesystem>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include "program/confinement.h"
#include "program/error.h"
#include "program/files.h"
#include "program/installation.h"
#include "program/names.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

constexpr int max_statements = 2000;
constexpr int max_depth = 8;
constexpr std::string_view root_profile = "base";

[[noreturn]] void fail(const toml::source_region& place, std::string_view cause) {
  throw UserError(fmt::format("{}:{}: {}", *place.path, place.begin.line, cause));
}

/// `compute()`, with the place of `node` in any error.
auto at(const toml::node& node, const auto& compute) {
  try {
    return compute();
  } catch (const UserError& error) {
    fail(node.source(), error.what());
  }
}

template <NamedEnum Enum>
Enum enumerator_named(std::string_view name, std::string_view what) {
  if (const auto value = parse_enum<Enum>(name)) return *value;
  throw UserError(
      fmt::format("'{}' is not {}; there are {}", name, what, fmt::join(enum_names(Enum{}), ", ")));
}

const toml::table& table_at(const toml::node& node) {
  if (!node.is_table()) fail(node.source(), "expected a table");
  return *node.as_table();
}

const toml::table& table_at(const toml::node& node, std::initializer_list<std::string_view> keys) {
  for (const auto& [key, value] : table_at(node)) {
    if (std::ranges::count(keys, key.str()) > 0) continue;
    fail(value.source(),
         fmt::format("unknown key '{}'; there are {}", key.str(), fmt::join(keys, ", ")));
  }
  return table_at(node);
}

const toml::node& member(const toml::table& table, std::string_view key) {
  if (!table.contains(key)) fail(table.source(), fmt::format("'{}' is missing", key));
  return *table.get(key);
}

const toml::array& list_at(const toml::node& node) {
  if (!node.is_array() || node.as_array()->empty()) {
    fail(node.source(), "expected a list that is not empty");
  }
  return *node.as_array();
}

const std::string& string_at(const toml::node& node) {
  if (!node.is_string()) fail(node.source(), "expected a string");
  return node.as_string()->get();
}

double number_at(const toml::node& node, double most) {
  const std::optional<double> number = node.value<double>();
  if (number && 0 <= *number && *number <= most) return *number;
  fail(node.source(), fmt::format("expected a number from 0 to {}", most));
}

std::vector<int> statement_count_at(const toml::node& node) {
  const std::int64_t count = node.value_exact<std::int64_t>().value_or(0);
  if (1 <= count && count <= max_statements) return {static_cast<int>(count)};
  fail(node.source(), fmt::format("expected a whole number from 1 to {}", max_statements));
}

std::vector<const Operator*> operators_at(const toml::node& node) {
  const std::string& name = string_at(node);
  return at(node, [&] { return operators_named(operator_name(name)); });
}

std::vector<DType> dtypes_at(const toml::node& node) {
  const std::string& name = string_at(node);
  return at(node, [&] { return dtypes_named(name); });
}

/// A list of names and of `{ weight, of }` tables. Each entry's weight, 1 for a bare name, is
/// shared evenly by all that the entry names.
template <typename Item>
Weighted<Item> read_weighted(const toml::node& node, std::vector<Item> (*read)(const toml::node&)) {
  Weighted<Item> weighted;
  for (const toml::node& entry : list_at(node)) {
    double weight = 1;
    std::vector<Item> items;
    if (entry.is_table()) {
      const toml::table& table = table_at(entry, {"weight", "of"});
      weight = number_at(member(table, "weight"), 1e6);
      for (const toml::node& name : list_at(member(table, "of"))) {
        std::ranges::copy(read(name), std::back_inserter(items));
      }
    } else {
      items = read(entry);
    }
    for (const Item& item : items) weighted.add(item, weight / items.size());
  }
  if (weighted.empty()) fail(node.source(), "every weight is 0");
  return weighted;
}

std::vector<SwitchRule> read_switches(const toml::node& node) {
  std::vector<SwitchRule> rules;
  for (const auto& [name, entry] : table_at(node)) {
    const toml::table& table = table_at(entry, {"chance", "values", "for"});
    SwitchRule rule{.name = std::string(name.str()),
                    .chance = number_at(member(table, "chance"), 1)};
    for (const toml::node& value : list_at(member(table, "values"))) {
      rule.values.push_back(plain_boolean(string_at(value)));
      at(value, [&] { expect_confined_switch(rule.name, rule.values.back()); });
    }
    if (const toml::node* programs = table.get("for")) {
      const std::string& kind = string_at(*programs);
      rule.relevance =
          at(*programs, [&] { return enumerator_named<Relevance>(kind, "a kind of program"); });
    }
    rules.push_back(std::move(rule));
  }
  return rules;
}

/// A name with a '/' or a '.' in it is a path, relative to `folder`.
fs::path locate(const std::string& name, const fs::path& folder) {
  if (name.find_first_of("/.") != std::string::npos) return folder / name;
  const fs::path shipped = installed_data("profiles") / (boost::to_lower_copy(name) + ".toml");
  if (fs::exists(shipped)) return shipped;
  throw UserError(
      fmt::format("there is no profile '{}'; give the path of a .toml file or one of {}", name,
                  fmt::join(shipped_profiles(), ", ")));
}

toml::table parse(const fs::path& path) {
  try {
    return toml::parse(read_text(path), path.string());
  } catch (const toml::parse_error& error) {
    fail(error.source(), error.description());
  }
}

void apply_settings(Profile& profile, const toml::table& file) {
  table_at(file, {"extends", "statements", "operators", "dtypes", "chances", "switches", "mix"});
  if (const toml::node* node = file.get("statements")) {
    profile.statements = read_weighted(*node, statement_count_at);
  }
  if (const toml::node* node = file.get("operators")) {
    profile.operators = read_weighted(*node, operators_at);
  }
  if (const toml::node* node = file.get("dtypes")) profile.dtypes = read_weighted(*node, dtypes_at);
  if (const toml::node* node = file.get("switches")) profile.switches = read_switches(*node);
  if (const toml::node* node = file.get("chances")) {
    for (const auto& [name, value] : table_at(*node)) {
      const auto chance = at(value, [&] { return enumerator_named<Chance>(name, "a chance"); });
      profile.chances[static_cast<std::size_t>(chance)] = number_at(value, 1);
    }
  }
}

std::vector<Profile::Ingredient> read_mix(const toml::node& node, const fs::path& folder) {
  std::vector<Profile::Ingredient> mix;
  for (const auto& [name, chance] : table_at(node)) {
    const toml::table file = parse(at(chance, [&] { return locate(std::string(name), folder); }));
    if (file.contains("mix") || file.contains("extends")) {
      fail(chance.source(),
           fmt::format("'{}' cannot be mixed in, as it mixes or extends others", name.str()));
    }
    apply_settings(mix.emplace_back(Profile{}, number_at(chance, 1)).profile, file);
  }
  return mix;
}

Profile load(const fs::path& path, int depth) {
  const toml::table file = parse(path);
  const fs::path root = locate(std::string(root_profile), {});
  Profile profile;
  if (const toml::node* extends = file.get("extends")) {
    if (depth == max_depth) fail(extends->source(), "profiles extend each other in a circle");
    const std::string& name = string_at(*extends);
    profile = load(at(*extends, [&] { return locate(name, path.parent_path()); }), depth + 1);
  } else if (path != root) {
    profile = load(root, depth);
  }
  apply_settings(profile, file);
  if (const toml::node* mix = file.get("mix")) profile.mix = read_mix(*mix, path.parent_path());
  return profile;
}

}  // namespace

Profile load_profile(const std::string& name) { return load(locate(name, {}), 0); }

std::vector<std::string> shipped_profiles() {
  std::vector<std::string> names;
  for (const fs::directory_entry& file : fs::directory_iterator(installed_data("profiles"))) {
    names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<const Operator*> operators_named(std::string_view name) {
  if (!name.starts_with('@')) {
    const auto composition = std::ranges::find(compositions(), name, &Operator::name);
    if (composition != compositions().end()) return {&*composition};
    const Operator* found = find_operator(name);
    if (found && found->name == name) return {found};
    throw UserError(found ? fmt::format("'{}' is a form of the operator '{}'", name, found->name)
                          : fmt::format("there is no operator '{}'", name));
  }
  const auto belongs = [&](const Operator& row) {
    if (name == "@all") return true;
    if (name == "@common") return row.family != Family::Sampled;
    if (name == "@derived") return row.family == Family::Sampled && row.group <= Group::Composed;
    return row.group == enumerator_named<Group>(name.substr(1), "a group of operators");
  };
  std::vector<const Operator*> members;
  for (const std::span<const Operator> rows : {catalogue(), compositions()}) {
    for (const Operator& row : rows) {
      if (belongs(row)) members.push_back(&row);
    }
  }
  return members;
}

std::vector<DType> dtypes_named(std::string_view name) {
  if (!name.starts_with('@')) return {dtype_named(name)};
  const auto category = enumerator_named<Category>(name.substr(1), "a group of dtypes");
  std::vector<DType> members;
  std::ranges::copy_if(all_dtypes, std::back_inserter(members),
                       [&](DType dtype) { return category_of(dtype) == category; });
  return members;
}

}  // namespace conformance
